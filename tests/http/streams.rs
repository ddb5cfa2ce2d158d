//! Answers that become streams, streams that last, and clients that hang up.

use crate::fixture::{Fixture, WITH_SESSIONS, eventually};
use crate::wire::text_of;
use mcp_runtime::serde_json::json;

#[test]
fn an_answer_becomes_a_stream_when_something_is_sent_first() {
    let server = Fixture::start();
    let streams = server.both_eras().map(|client| {
        let mut stream = client.call("hold", json!({"logs": true})).send();
        assert_eq!(stream.header("x-accel-buffering"), Some("no"));
        assert!(stream.header("cache-control").unwrap().contains("no-cache"));
        assert_eq!(stream.message()["params"]["data"], "before");
        stream
    });
    server.mark("go");
    for mut stream in streams {
        let [log, answer] = stream.messages().try_into().unwrap();
        assert_eq!((&log["params"]["data"], &*text_of(&answer)), (&json!("after"), "held"));
        let next = stream.socket.write(server.stateless().echo().bytes());
        assert_eq!(next.response().text(), "hello");
    }
}

#[test]
fn a_client_that_takes_only_json_gets_only_the_answer() {
    let server = Fixture::start();
    for client in server.both_eras() {
        let request = client.call("chatter", json!({"times": 3, "bytes": 1}));
        assert_eq!(request.with("accept", "application/json").send().text(), "x");
    }
    let listen = server.stateless().request("subscriptions/listen", json!({"notifications": {}}));
    assert_eq!(listen.with("accept", "application/json").send().refusal(), (400, -32600));
}

#[test]
fn a_line_break_in_a_message_does_not_split_its_event() {
    let server = Fixture::start();
    let text = "one\n\ndata: two\r\n";
    let request =
        server.stateless().call("echo", json!({"text": text})).with("accept", "text/event-stream");
    assert_eq!(text_of(&request.send().message()), text);
}

#[test]
fn both_eras_hear_of_the_resources_that_they_follow() {
    let server = Fixture::start();
    let streams = server.both_eras().map(|client| client.listen("note://b"));
    server.run("touch", json!({"uri": "note://a"}));
    server.run("touch", json!({"uri": "note://b"}));
    for mut stream in streams {
        assert_eq!(stream.header("x-accel-buffering"), Some("no"));
        let update = stream.message();
        assert_eq!(update["method"], "notifications/resources/updated");
        assert_eq!(update["params"]["uri"], "note://b");
    }
}

/// This waits about twenty seconds.
#[test]
fn quiet_streams_and_quiet_calls_keep_a_proxy_from_giving_up() {
    let server = Fixture::with_env("READ_MS", 5000);
    let mut streams = Vec::from(server.both_eras().map(|client| client.listen("note://a")));
    streams.push(server.request("GET", "/sse").send());
    let calls = server.both_eras().map(|client| client.call("hold", json!({})).begin());
    for mut stream in streams {
        eventually(|| {
            stream.event().unwrap().get("").is_some_and(|comment| comment == "keep-alive")
        });
    }
    let calls = calls.map(|call| call.response());
    server.mark("go");
    for mut call in calls {
        assert_eq!(text_of(&call.message()), "held");
    }
}

#[test]
fn hanging_up_cancels_a_stateless_call() {
    let server = Fixture::start();
    let client = server.stateless();
    let silent = client.call("hold", json!({})).begin();
    let streaming = client.call("hold", json!({"logs": true})).send();
    let blocking = client.call("block", json!({})).begin();
    server.until("started", 3);
    drop((silent, streaming, blocking));
    server.until("dropped", 2);
    server.until("cancelled", 1);
}

#[test]
fn hanging_up_does_not_cancel_a_call_of_a_session() {
    let server = Fixture::start();
    let client = server.session(WITH_SESSIONS);
    let calls = [false, true].map(|logs| client.call("hold", json!({"logs": logs})).begin());
    let witness = server.stateless().call("hold", json!({})).begin();
    server.until("started", 3);
    drop((calls, witness));
    server.until("dropped", 1);
    server.mark("go");
    server.until("finished", 2);
}
