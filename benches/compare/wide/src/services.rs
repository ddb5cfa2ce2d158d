//! What the JWT and Redis rows need, on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;

use anyhow::{Context, Result};
use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair};
use harness::{Process, system};
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use serde_json::json;

/// The server's public address, as tokens name it. Nothing connects to it.
pub const AUDIENCE: &str = "http://127.0.0.1/mcp";

/// Starts an empty Redis that keeps nothing on disk, and returns it with its URL.
pub fn redis() -> Result<(Process, String)> {
    let port = system::free_port()?;
    let mut command = Command::new("redis-server");
    command.args(["--bind", "127.0.0.1", "--save", "", "--port", &port.to_string()]);
    command.current_dir(std::env::temp_dir()).args(["--dbfilename", &format!("unused-{port}.rdb")]);
    let redis = Process::listening(command, port)
        .context("the Redis rows need redis-server on the PATH")?;
    Ok((redis, format!("redis://127.0.0.1:{port}")))
}

/// Signs tokens, and serves its metadata and key for as long as this process lives.
pub struct Issuer {
    pub url: String,
    key: EncodingKey,
}

impl Issuer {
    pub fn start() -> Result<Self> {
        let pair = EcdsaKeyPair::generate(&ECDSA_P256_SHA256_FIXED_SIGNING)?;
        let key = EncodingKey::from_ec_der(pair.to_pkcs8v1()?.as_ref());
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let url = format!("http://{}", listener.local_addr()?);
        // One document does for both the metadata and the key set.
        let keys = [Jwk::from_encoding_key(&key, Algorithm::ES256)?];
        let page = json!({ "issuer": url, "jwks_uri": format!("{url}/keys"), "keys": keys });
        std::thread::spawn(move || {
            for mut socket in listener.incoming().flatten() {
                let mut head = BufReader::new(&socket).lines().map_while(Result::ok);
                head.find(String::is_empty);
                _ = socket.write_all(
                    format!("HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{page}").as_bytes(),
                );
            }
        });
        Ok(Self { url, key })
    }

    pub fn token(&self, user: usize) -> Result<String> {
        let expiry = jsonwebtoken::get_current_timestamp() + 3600;
        let claims = json!({ "iss": self.url, "aud": AUDIENCE, "sub": format!("user-{user}"), "exp": expiry });
        Ok(jsonwebtoken::encode(&Header::new(Algorithm::ES256), &claims, &self.key)?)
    }
}
