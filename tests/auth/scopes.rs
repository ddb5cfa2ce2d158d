//! A scope hides a component, and refuses its use.

use std::io::Write;
use std::process::Stdio;

use mcp_runtime::serde_json::{Value, json};
use mcp_runtime::tokio;
use reqwest::Method;

use crate::guarded_server;
use crate::harness::{Answer, Peer, Replica};

/// One client of each era.
async fn peers(server: &Replica, token: &str) -> [Peer; 2] {
    let modern = server.peer().with_token(token);
    [modern.initialize().await, modern]
}

async fn scoped_names_seen_by(peer: &Peer) -> Vec<&'static str> {
    let mut listed = String::new();
    for method in ["tools/list", "resources/list", "resources/templates/list", "prompts/list"] {
        let mut params = json!({});
        loop {
            let page = peer.request(method, params).await.result().await;
            assert_ne!(page["cacheScope"], "public");
            listed += &page.to_string();
            let Some(cursor) = page.get("nextCursor") else {
                break;
            };
            params = json!({"cursor": cursor});
        }
    }
    assert!(listed.contains("whoami") && listed.contains("board://news"), "{listed}");
    let names = ["erase", "vault://code", "vault://files/payroll", "vault://files/{name}", "audit"];
    names.into_iter().filter(|name| listed.contains(name)).collect()
}

#[tokio::test]
async fn each_caller_gets_their_own_lists_whoever_asked_before() {
    let server = guarded_server().await;
    let readable = ["vault://code", "vault://files/payroll", "vault://files/{name}", "audit"];
    for (token, expected) in [
        ("user:ada:read", &readable[..]),
        ("user:ada", &[]),
        ("user:bob:admin:write", &["erase"]),
        ("user:bob:admin", &[]),
        ("user:bob:READ:rea:read-only", &[]),
        ("user:ada:read", &readable),
    ] {
        for peer in peers(&server, token).await {
            assert_eq!(scoped_names_seen_by(&peer).await, expected, "{token}");
        }
    }
}

#[tokio::test]
async fn use_is_refused_with_a_challenge_that_names_every_scope_needed() {
    let server = guarded_server().await;
    for (method, params, needed) in [
        ("tools/call", json!({"name": "erase"}), "admin write"),
        ("resources/read", json!({"uri": "vault://code"}), "read"),
        ("resources/read", json!({"uri": "vault://files/payroll"}), "read"),
        ("prompts/get", json!({"name": "audit", "arguments": {"name": "x"}}), "read"),
    ] {
        for peer in peers(&server, "user:ada:write").await {
            let answer = peer.request(method, params.clone()).await;
            let challenge =
                format!(r#"Bearer realm="mcp", error="insufficient_scope", scope="{needed}""#);
            assert_eq!((answer.status, answer.challenge()), (403, &*challenge), "{params}");
        }
        for peer in peers(&server, "user:ada:read:write:admin").await {
            peer.request(method, params.clone()).await.result().await;
        }
    }
    assert_eq!(server.log().matches("erasing").count(), 2);
}

#[tokio::test]
async fn scopes_come_from_each_request_and_not_from_the_session() {
    let server = guarded_server().await;
    let session = server.peer().with_token("user:ada:admin:write").initialize().await;
    assert_eq!(session.with_token("user:ada").call("erase", json!({})).await.status, 403);
    let stepped_up = session.with_token("user:ada:read");
    let read = stepped_up.request("resources/read", json!({"uri": "vault://code"})).await;
    assert_eq!(read.result().await["contents"][0]["text"], "1234");
}

#[tokio::test]
async fn a_batch_and_the_oldest_transport_are_held_to_scopes_too() {
    let server = guarded_server().await;
    let peer = server.peer().with_token("user:ada");
    let erase =
        json!({"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": {"name": "erase"}});
    let post = async |path: &str, session: Option<&str>, body: &Value| {
        let request = peer.http(Method::POST, path).json(body);
        let request =
            session.into_iter().fold(request, |request, id| request.header("mcp-session-id", id));
        Answer::to(request).await
    };

    let opened = post("/mcp", None, &Peer::handshake("2025-03-26")).await;
    let batch = post("/mcp", Some(opened.header("mcp-session-id")), &json!([erase])).await;
    assert!(batch.body().await.contains("scope"));

    let (mut events, messages) = peer.open_sse().await;
    post(&messages, None, &Peer::handshake("2024-11-05")).await;
    events.message().await;
    post(&messages, None, &erase).await;
    assert!(events.error().await["message"].as_str().unwrap().contains("scope"));

    assert!(!server.log().contains("erasing"));
}

#[tokio::test]
async fn a_misspelt_name_does_not_suggest_a_hidden_one() {
    let server = guarded_server().await;
    for (token, is_suggested) in [("user:ada", false), ("user:ada:read:admin:write", true)] {
        let peer = server.peer().with_token(token);
        let error = peer.call("erasr", json!({})).await.error().await;
        assert_eq!(error.to_string().contains("erase"), is_suggested, "{error}");
    }
}

#[tokio::test]
async fn completion_offers_nothing_of_a_hidden_component() {
    let server = guarded_server().await;
    for target in [
        json!({"type": "ref/prompt", "name": "audit"}),
        json!({"type": "ref/resource", "uri": "vault://files/{name}"}),
    ] {
        let params = json!({"ref": target, "argument": {"name": "name", "value": ""}});
        for (token, is_offered) in [("user:ada", false), ("user:ada:read", true)] {
            for peer in peers(&server, token).await {
                let body = peer.request("completion/complete", params.clone()).await.body().await;
                assert_eq!(body.contains("payroll"), is_offered, "{token}: {body}");
            }
        }
    }
}

#[tokio::test]
async fn updates_to_a_hidden_resource_are_not_heard() {
    let server = guarded_server().await;
    let [old, modern] = peers(&server, "user:bob").await;
    let mut deaf = vec![old.watch(&["board://news"]).await];
    for uri in ["vault://code", "vault://files/payroll"] {
        old.request("resources/subscribe", json!({"uri": uri})).await.reply().await;
        deaf.push(modern.watch(&[uri, "board://news"]).await);
    }
    let mut hearing = Vec::new();
    for peer in peers(&server, "user:ada:read").await {
        hearing.push(peer.watch(&["vault://code"]).await);
    }

    for uri in ["vault://code", "vault://files/payroll", "board://news"] {
        modern.touch(uri).await;
    }
    for stream in &mut hearing {
        assert_eq!(stream.updated_uri().await, "vault://code");
    }
    // Twice, since updates that wait together may be sent in any order.
    for _ in 0..2 {
        for stream in &mut deaf {
            assert_eq!(stream.updated_uri().await, "board://news");
        }
        modern.touch("board://news").await;
    }
}

#[test]
fn stdio_holds_every_scope() {
    let mut command = Replica::command(&[("FIXTURE_SCOPED", "1"), ("FIXTURE_VERIFIER", "1")]);
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let erase =
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "erase"}});
    writeln!(child.stdin.take().unwrap(), "{}\n{erase}", Peer::handshake("2025-11-25")).unwrap();
    let output = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    assert!(output.contains(r#""erased""#), "{output}");
}

#[test]
fn the_command_line_holds_every_scope() {
    let output =
        Replica::command(&[("FIXTURE_SCOPED", "1")]).args(["call", "erase"]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout).trim(), "erased", "{output:?}");
}

#[tokio::test]
async fn a_task_needs_its_tools_scopes_at_each_request() {
    let server = guarded_server().await;
    let strong = server.peer().with_token("user:ada:read");
    let weak = strong.with_token("user:ada");
    let id = strong.start_task("export", json!({})).await;
    for method in ["tasks/get", "tasks/update", "tasks/cancel"] {
        let refused = weak.request(method, json!({"taskId": id})).await;
        assert_eq!(refused.status, 403, "{method}");
        assert!(refused.challenge().contains(r#"scope="read""#));
    }
    strong.task_becomes(&id, "input_required").await;
}
