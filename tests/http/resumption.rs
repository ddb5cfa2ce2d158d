//! Taking a stream up again with `Last-Event-ID`.

use crate::fixture::{Client, Fixture, WITH_SESSIONS};
use crate::wire::{Response, text_of};
use mcp_runtime::serde_json::json;

/// A call that waits for `go`, and the id of its first message.
fn held(client: &Client<'_>) -> (Response, String) {
    let mut stream = client.call("hold", json!({"logs": true})).send();
    let (message, event) = stream.next_with_event().unwrap();
    assert_eq!(message["params"]["data"], "before");
    (stream, event["id"].clone())
}

fn resume(client: &Client<'_>, id: &str) -> Response {
    client.get().with("last-event-id", id).send()
}

#[track_caller]
fn assert_rest_comes(mut stream: Response) {
    let [log, answer] = stream.messages().try_into().unwrap();
    assert_eq!((&log["params"]["data"], &*text_of(&answer)), (&json!("after"), "held"));
}

#[test]
fn what_was_sent_while_the_client_was_away_is_replayed() {
    for revision in ["2025-03-26", WITH_SESSIONS] {
        let server = Fixture::start();
        let client = server.session(revision);
        let (_, id) = held(&client);
        server.mark("go");
        server.until("finished", 1);
        assert_rest_comes(resume(&client, &id));
        assert_rest_comes(resume(&client, &id));
    }
}

#[test]
fn resuming_takes_a_running_call_from_its_old_stream() {
    let server = Fixture::start();
    let client = server.session(WITH_SESSIONS);
    let (mut old, id) = held(&client);
    let mut new = resume(&client, &id);
    assert_eq!(new.event().unwrap()["id"], id, "it can be resumed again before any message");
    assert!(old.messages().is_empty());
    server.mark("go");
    assert_rest_comes(new);
}

#[test]
fn only_a_revision_that_expects_it_gets_an_empty_first_event() {
    let server = Fixture::start();
    let chatter = |client: &Client<'_>| {
        client.call("chatter", json!({"times": 1, "bytes": 1})).send().event().unwrap()
    };
    let client = server.session(WITH_SESSIONS);
    let priming = chatter(&client);
    assert_eq!((&*priming["data"], &*priming["retry"]), ("", "1000"));
    assert_eq!(resume(&client, &priming["id"]).messages().len(), 2);
    assert_ne!(chatter(&server.session("2025-06-18"))["data"], "");
    assert!(!chatter(&server.stateless()).contains_key("id"));
}

#[test]
fn a_stream_with_nothing_more_to_come_tells_the_client_to_stop() {
    let server = Fixture::start();
    let client = server.session(WITH_SESSIONS);
    let (mut stream, id) = held(&client);
    client.cancel();
    assert!(stream.messages().is_empty());
    assert_eq!(resume(&client, &id).status, 204);
}

#[test]
fn an_id_that_is_not_of_this_session_is_refused() {
    let server = Fixture::start();
    let (client, other) = (server.session(WITH_SESSIONS), server.session(WITH_SESSIONS));
    let (stream, id) = held(&client);
    for id in [&id, "1-1", "-", "nonsense", "99999999999999999999999-1"] {
        assert_eq!(resume(&other, id).status, 400, "{id}");
    }
    server.mark("go");
    assert_rest_comes(stream);
}

#[test]
fn the_replay_is_bounded_but_keeps_the_answer() {
    let server = Fixture::start();
    let client = server.session(WITH_SESSIONS);
    let mut stream = client.call("chatter", json!({"times": 5, "bytes": 100_000})).send();
    let start = stream.event().unwrap()["id"].clone();
    assert_eq!(stream.messages().len(), 6);
    let [answer] = resume(&client, &start).messages().try_into().unwrap();
    assert_eq!(text_of(&answer).len(), 100_000);
}

#[test]
fn many_short_streams_push_out_each_other_and_not_a_running_call() {
    let server = Fixture::start();
    let client = server.session(WITH_SESSIONS);
    let (_, running) = held(&client);
    let short = client.echo().with("accept", "text/event-stream");
    let mut stream = short.send();
    let ended = stream.event().unwrap()["id"].clone();
    for _ in 0..1100 {
        assert_eq!(stream.messages().len(), 1);
        stream = stream.socket.write(short.bytes()).response();
    }
    let [lost] = resume(&client, &ended).messages().try_into().unwrap();
    assert!(lost["error"]["message"].to_string().contains("was lost"));
    server.mark("go");
    assert_rest_comes(resume(&client, &running));
}
