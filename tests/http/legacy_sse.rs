//! The HTTP+SSE transport of 2024-11-05.

use crate::fixture::{Fixture, eventually, initialize, rpc};
use crate::wire::{Request, Response, text_of};
use mcp_runtime::serde_json::{Value, json};

pub struct Sse<'a> {
    server: &'a Fixture,
    endpoint: String,
    pub stream: Response,
}

impl<'a> Sse<'a> {
    pub fn connect(server: &'a Fixture, revision: &str) -> Self {
        let mut stream = server.request("GET", "/sse").send();
        let first = stream.event().unwrap();
        assert_eq!(first["event"], "endpoint");
        let mut sse = Self { server, endpoint: first["data"].clone(), stream };
        sse.send(initialize(revision));
        assert_eq!(sse.stream.message()["result"]["protocolVersion"], revision);
        sse
    }

    pub fn post(&self, message: impl ToString) -> Request {
        self.server.post(message).at(&self.endpoint)
    }

    #[track_caller]
    fn send(&self, message: impl ToString) {
        assert_eq!(self.post(message).send().status, 202);
    }

    pub fn call(&self, tool: &str, arguments: Value) {
        self.send(rpc("tools/call", json!({"name": tool, "arguments": arguments})));
    }
}

#[test]
fn each_client_gets_its_answers_and_notifications_on_its_own_stream() {
    let server = Fixture::start();
    let [mut first, mut second] = [(); 2].map(|()| Sse::connect(&server, "2024-11-05"));
    first.call("chatter", json!({"times": 1, "bytes": 1}));
    second.call("echo", json!({"text": "second"}));
    assert_eq!(first.stream.message()["method"], "notifications/message");
    assert_eq!(text_of(&first.stream.message()), "x");
    assert_eq!(text_of(&second.stream.message()), "second");

    first.send(rpc("resources/subscribe", json!({"uri": "note://a"})));
    assert_eq!(first.stream.message()["result"], json!({}));
    server.run("touch", json!({"uri": "note://a"}));
    assert_eq!(first.stream.message()["params"]["uri"], "note://a");
    server.run("touch_list", json!({}));
    assert_eq!(second.stream.message()["method"], "notifications/resources/list_changed");
}

#[test]
fn a_newer_client_can_be_asked_a_question() {
    let server = Fixture::start();
    let mut client = Sse::connect(&server, "2025-06-18");
    client.call("delete", json!({}));
    let question = client.stream.message();
    client.send(json!({"jsonrpc": "2.0", "id": question["id"], "result": {"action": "accept"}}));
    assert_eq!(text_of(&client.stream.message()), "deleted");
}

#[test]
fn bad_requests_are_refused_and_the_stream_goes_on() {
    let server = Fixture::start();
    let mut client = Sse::connect(&server, "2024-11-05");
    let ping = || client.post(rpc("ping", json!({})));
    assert_eq!(ping().at("/messages").send().status, 404);
    assert_eq!(ping().at("/messages?session=unknown").send().status, 404);
    assert_eq!(ping().with("content-type", "text/plain").send().status, 415);
    // This tells a client that tries Streamable HTTP first to fall back.
    assert_eq!(ping().at("/sse").send().status, 405);
    client.send("{");
    assert_eq!(client.stream.message()["error"]["code"], -32700);
    client.call("echo", json!({"text": "hello"}));
    assert_eq!(text_of(&client.stream.message()), "hello");
}

#[test]
fn closing_the_stream_ends_the_session_and_its_calls() {
    let server = Fixture::start();
    let client = Sse::connect(&server, "2024-11-05");
    let ping = client.post(rpc("ping", json!({})));
    client.call("hold", json!({}));
    server.until("started", 1);
    drop(client);
    server.until("dropped", 1);
    assert_eq!(ping.send().status, 404);
}

#[test]
fn a_client_that_posts_and_never_reads_is_told_to_wait() {
    let server = Fixture::start();
    let client = Sse::connect(&server, "2024-11-05");
    let large = client.post(rpc(
        "tools/call",
        json!({"name": "chatter", "arguments": {"times": 0, "bytes": 1 << 20}}),
    ));
    let mut accepted = 0;
    eventually(|| {
        accepted += 1;
        assert!(accepted < 200, "the server queues without end");
        large.send().status == 503
    });
    server.assert_serving();
}
