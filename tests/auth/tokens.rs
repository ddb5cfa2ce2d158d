//! The static token, a custom verifier, and the `Authorization` header itself.

use mcp_runtime::serde_json::json;
use mcp_runtime::{Auth, tokio};
use reqwest::Method;
use reqwest::header::HeaderValue;

use crate::guarded_server;
use crate::harness::{Answer, Peer, Replica};

const TOKEN: &str = "correct-horse-battery-staple";

async fn token_server() -> Replica {
    Replica::start(&[("MCP_AUTH_TOKEN", TOKEN), ("FIXTURE_SCOPED", "1")]).await
}

#[tokio::test]
async fn the_static_token_gets_in_with_every_scope() {
    let server = token_server().await;
    let modern = server.peer().with_token(TOKEN);
    for peer in [modern.initialize().await, modern] {
        assert_eq!(peer.whoami().await.text().await, "token");
        assert_eq!(peer.call("erase", json!({})).await.text().await, "erased");
    }
}

#[tokio::test]
async fn a_token_saved_with_a_byte_order_mark_and_a_line_ending_works() {
    let server = Replica::start(&[("MCP_AUTH_TOKEN", &format!("\u{feff}{TOKEN}\r\n"))]).await;
    assert_eq!(server.peer().with_token(TOKEN).whoami().await.status, 200);
}

#[tokio::test]
async fn a_missing_token_is_challenged_without_an_error_code() {
    let answer = token_server().await.peer().whoami().await;
    assert_eq!((answer.status, answer.challenge()), (401, r#"Bearer realm="mcp""#));
}

#[tokio::test]
async fn near_misses_are_refused_and_never_logged_or_echoed() {
    let server = token_server().await;
    for wrong in
        [&TOKEN[..TOKEN.len() - 1], &format!("{TOKEN}x"), &TOKEN.to_uppercase(), &TOKEN.repeat(600)]
    {
        let answer = server.peer().with_token(wrong).whoami().await;
        assert_eq!(answer.status, 401);
        assert!(answer.challenge().contains(r#"error="invalid_token""#));
        assert!(!answer.body().await.to_lowercase().contains("horse"));
    }
    server.peer().with_token(TOKEN).whoami().await.text().await;
    assert!(!server.log().to_lowercase().contains("horse"));
    assert!(!format!("{:?}", Auth::token(TOKEN)).contains("horse"));
}

#[tokio::test]
async fn only_one_bearer_header_counts() {
    let server = token_server().await;
    let good = format!("Bearer {TOKEN}");
    for (headers, status) in [
        (vec![format!("bEARER   {TOKEN}")], 200),
        (vec![format!("Basic {TOKEN}")], 401),
        (vec![TOKEN.to_owned()], 401),
        (vec!["Bearer ".to_owned()], 401),
        (vec![format!("{good} more")], 401),
        (vec![format!("{good}é")], 401),
        (vec![good.clone(), "Bearer other".to_owned()], 400),
    ] {
        let mut request = server.peer().prepare("tools/list", json!({}));
        for header in &headers {
            request = request
                .header("authorization", HeaderValue::from_bytes(header.as_bytes()).unwrap());
        }
        assert_eq!(Answer::to(request).await.status, status, "{headers:?}");
    }
    let in_query = server.peer().prepare("tools/list", json!({})).query(&[("access_token", TOKEN)]);
    assert_eq!(Answer::to(in_query).await.status, 401);
}

#[tokio::test]
async fn every_route_but_the_health_check_needs_the_token() {
    let server = token_server().await;
    let holder = server.peer().with_token(TOKEN);
    let (_events, messages) = holder.open_sse().await;
    let session = holder.initialize().await;
    for peer in [server.peer(), holder.with_token("wrong"), session.with_token("wrong")] {
        for (method, path) in [
            (Method::POST, "/mcp"),
            (Method::POST, "/mcp/"),
            (Method::GET, "/mcp"),
            (Method::DELETE, "/mcp"),
            (Method::GET, "/sse"),
            (Method::POST, &messages),
        ] {
            let request = peer.http(method.clone(), path).json(&Peer::handshake("2025-11-25"));
            assert_eq!(Answer::to(request).await.status, 401, "{method} {path}");
        }
        assert_eq!(Answer::to(peer.http(Method::GET, "/healthz")).await.status, 200);
    }
    assert_eq!(session.whoami().await.text().await, "token");
}

#[tokio::test]
async fn a_verifier_names_the_caller() {
    let server = guarded_server().await;
    for subject in ["ada", "bob"] {
        let peer = server.peer().with_token(&format!("user:{subject}"));
        assert_eq!(peer.whoami().await.text().await, subject);
    }
}

#[tokio::test]
async fn a_verifiers_reason_stays_text_and_loses_the_token() {
    let answer = guarded_server().await.peer().with_token("hunter2").whoami().await;
    assert_eq!(answer.status, 401);
    assert_eq!(
        answer.challenge(),
        r#"Bearer realm="mcp", error="invalid_token", error_description="?[token]? is unknown??X-Injected: ?""#
    );
    assert!(!answer.body().await.contains("hunter2"));
}

#[tokio::test]
async fn a_broken_verifier_lets_nobody_in_and_tells_only_the_log() {
    let server = guarded_server().await;
    for token in ["outage:hunter2", "panic:hunter2", "user::hunter2"] {
        let answer = server.peer().with_token(token).whoami().await;
        assert_eq!((answer.status, answer.challenge()), (503, ""), "{token}");
        assert!(!answer.body().await.contains("directory"));
    }
    server.logs("no route to the directory for [token]").await;
    assert!(!server.log().contains("hunter2"));
    assert_eq!(server.peer().with_token("user:ada").whoami().await.text().await, "ada");
}

#[tokio::test]
async fn without_authentication_there_is_no_caller_and_no_metadata() {
    let server = Replica::start(&[]).await;
    assert_eq!(server.peer().with_token("user:ada").whoami().await.text().await, "nobody");
    let metadata = server.peer().http(Method::GET, "/.well-known/oauth-protected-resource");
    assert_eq!(Answer::to(metadata).await.status, 404);
}
