//! What a POST may look like, and what answers it.

use crate::fixture::{Fixture, WITH_SESSIONS, command, notification, rpc};
use crate::wire::{Socket, text_of};
use mcp_runtime::serde_json::json;

#[test]
fn both_eras_get_json_from_one_endpoint() {
    let server = Fixture::start();
    for client in server.both_eras() {
        let response = client.echo().send();
        assert_eq!(response.text(), "hello");
        assert_eq!(response.header("mcp-session-id"), None);
        assert_eq!(response.json()["result"].get("resultType").is_some(), client.session.is_none());
    }
}

#[test]
fn the_ways_that_clients_differ_are_served_without_a_redirect() {
    let server = Fixture::start();
    for client in server.both_eras() {
        let echo = || client.echo();
        let with_bom = ["\u{feff}".as_bytes(), &echo().body, b"\r\n"].concat();
        for request in [
            echo().with("accept", "application/json"),
            echo().with("accept", "*/*"),
            echo().with("accept", "text/html, Application/JSON;q=0.9"),
            echo().with("accept", "text/html").and("accept", "application/*"),
            echo().without("accept"),
            echo().at("/mcp/"),
            echo().at("/mcp?tenant=1"),
            echo().with("content-type", "application/json; charset=utf-8"),
            echo().with("content-type", "Application/JSON"),
            echo().body(with_bom),
        ] {
            let response = request.send();
            assert_eq!(response.status, 200, "{}{}", request.head(), response.body);
            assert_eq!(response.text(), "hello");
        }
    }
}

#[test]
fn a_client_that_takes_only_streams_gets_one() {
    let server = Fixture::start();
    for client in server.both_eras() {
        let messages = client.echo().with("accept", "text/event-stream").send().messages();
        assert_eq!(messages.iter().map(text_of).collect::<Vec<_>>(), ["hello"]);
        assert_eq!(client.echo().with("accept", "text/html").send().status, 406);
    }
}

#[test]
fn a_body_that_is_not_declared_as_json_is_415() {
    let server = Fixture::start();
    for client in server.both_eras() {
        assert_eq!(client.echo().without("content-type").send().status, 415);
        for kind in [
            "text/plain",
            "text/plain; application/json",
            "application/json-seq",
            "multipart/form-data",
            "",
        ] {
            assert_eq!(client.echo().with("content-type", kind).send().status, 415, "{kind}");
        }
    }
}

#[test]
fn a_body_that_is_no_request_is_400() {
    let server = Fixture::start();
    for client in server.both_eras() {
        for (body, code) in [
            (&b"{"[..], -32700),
            (b"", -32700),
            (b"\"\xff\"", -32700),
            (b"7", -32600),
            (b"{}", -32600),
            (b"[]", -32600),
        ] {
            assert_eq!(client.echo().body(body).send().refusal(), (400, code), "{body:?}");
        }
    }
}

#[test]
fn damaged_bodies_are_answered_and_never_panic() {
    let mut server = Fixture::start();
    let mut random = fastrand::Rng::with_seed(11);
    for client in server.both_eras() {
        for _ in 0..300 {
            let mut body = client.echo().body;
            let at = random.usize(..body.len() - 4);
            let patch = random.choice(["", "\"", "[", "}", "null", "\\u", "-1e999", "é"]).unwrap();
            body.splice(at..at + random.usize(..4), patch.bytes());
            let response = client.echo().body(body).send();
            assert!(response.status == 202 || response.json()["jsonrpc"] == "2.0");
            assert!(response.status < 500, "{}", response.body);
        }
    }
    server.child.kill().unwrap();
    assert!(!server.wait().1.contains("panicked"));
}

#[test]
fn chunked_bodies_and_pipelined_requests_are_served() {
    let server = Fixture::start();
    let plain = server.stateless().echo();
    let chunked = plain.clone().without("content-length").with("transfer-encoding", "chunked");
    let mut socket = Socket::open(server.port).write(chunked.head());
    for chunk in plain.body.chunks(7).chain([&[][..]]) {
        socket =
            socket.write([format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat());
    }
    socket = socket.write(plain.bytes().repeat(2));
    for _ in 0..3 {
        let response = socket.response();
        assert_eq!(response.text(), "hello");
        socket = response.socket;
    }
}

#[test]
fn a_notification_gets_an_empty_202() {
    let server = Fixture::start();
    for client in server.both_eras() {
        let response = client.post(notification("notifications/unheard_of", json!({}))).send();
        assert_eq!((response.status, &*response.body), (202, ""));
    }
}

#[test]
fn a_panic_fails_only_its_call() {
    let server = Fixture::start();
    for client in server.both_eras() {
        let response = client.call("crash", json!({})).send();
        assert!(!response.body.contains("on purpose"));
        assert!(
            response.json()["result"]["isError"] == true || response.json()["error"].is_object()
        );
        server.assert_serving();
    }
}

#[test]
fn a_batch_is_served_on_the_one_revision_that_has_them() {
    let server = Fixture::start();
    let mut call = rpc("tools/call", json!({"name": "echo", "arguments": {"text": "hello"}}));
    call["id"] = json!("second");
    let note = notification("notifications/initialized", json!({}));
    let batch = json!([rpc("ping", json!({})), note, call]);

    let old = server.session("2025-03-26");
    let answers = old.post(&batch).send().json();
    assert_eq!(answers.as_array().unwrap().len(), 2);
    assert_eq!(answers[0], json!({"jsonrpc": "2.0", "id": 1, "result": {}}));
    assert_eq!((&answers[1]["id"], &*text_of(&answers[1])), (&json!("second"), "hello"));
    assert_eq!(old.post(json!([note, note])).send().status, 202);

    for client in [server.stateless(), server.session("2025-06-18"), server.session(WITH_SESSIONS)]
    {
        let response = client.post(&batch).send();
        assert_eq!(response.refusal(), (400, -32600));
        assert!(response.body.contains("2025-03-26"));
    }
}

#[test]
fn other_paths_and_methods_are_refused() {
    let server = Fixture::start();
    for path in ["/", "/mcp/more", "/.well-known/oauth-protected-resource"] {
        let response = server.stateless().echo().at(path).send();
        assert_eq!(response.status, 404);
        assert!(response.body.contains("/mcp"));
    }
    for method in ["GET", "DELETE", "PUT"] {
        let response = server.request(method, "/mcp").send();
        assert_eq!((response.status, response.header("allow")), (405, Some("POST")));
    }
}

#[test]
fn healthz_answers_whatever_the_host_and_without_a_token() {
    let server =
        Fixture::spawn(command("0").env("MCP_AUTH_TOKEN", "a-token-that-is-long-enough-to-pass"));
    let response = server.request("GET", "/healthz").with("host", "balancer.test").send();
    assert_eq!((response.status, response.json()), (200, json!({"status": "ok"})));
}
