//! What the fuzz targets share.
//!
//! libFuzzer's panic hook aborts the process, so a panic is a finding even where the server would
//! have caught it.

use http_body_util::BodyExt;
use mcp_runtime::HttpService;
use mcp_runtime::tokio::runtime::{Builder, Runtime};
use mcp_runtime::tokio::{select, task::yield_now};
use std::sync::LazyLock;
use tower_service::Service;

pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    static RUNTIME: LazyLock<Runtime> =
        LazyLock::new(|| Builder::new_current_thread().enable_all().build().unwrap());
    RUNTIME.block_on(work)
}

/// Alters `token` as `edit` says. Its first two bytes are a position and a length, counted from
/// `!` so that a seed can be typed, and the rest takes the place of what is there.
pub fn altered(token: &str, edit: &str) -> String {
    let number =
        |index| usize::from(edit.as_bytes().get(index).unwrap_or(&b'!').wrapping_sub(b'!'));
    let start = number(0) % (token.len() + 1);
    let end = token.len().min(start + number(1));
    [&token[..start], edit.get(2..).unwrap_or(""), &token[end..]].concat()
}

/// Of a stream that stays open, the body is what has come so far.
pub fn send(service: &HttpService, request: http::Request<String>) -> http::Response<String> {
    block_on(async {
        let Ok(response) = service.clone().call(request).await;
        let (head, mut body) = response.into_parts();
        let mut bytes = Vec::new();
        while let Some(frame) =
            select! { biased; frame = body.frame() => frame, () = yield_now() => None }
        {
            bytes.extend(frame.unwrap().into_data().unwrap());
        }
        http::Response::from_parts(head, String::from_utf8(bytes).unwrap())
    })
}

/// A POST that lacks only its body.
pub fn post(token: &str) -> http::request::Builder {
    http::Request::post("/mcp")
        .header("host", "localhost")
        .header("content-type", "application/json")
        .header("authorization", format!("Bearer {token}"))
}

/// The id of a new session.
pub fn session(service: &HttpService, token: &str, client: &str) -> String {
    let params = mcp_runtime::serde_json::json!({"protocolVersion": "2025-03-26", "clientInfo": {"name": client}});
    let body = format!(r#"{{"jsonrpc":"2.0","id":1,"method":"initialize","params":{params}}}"#);
    let response = send(service, post(token).body(body).unwrap());
    response.headers()["mcp-session-id"].to_str().unwrap().into()
}
