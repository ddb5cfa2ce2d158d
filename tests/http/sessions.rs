//! Sessions, on the revisions that have them.

use crate::fixture::{Client, Fixture, WITH_SESSIONS, initialize, rpc};
use crate::wire::text_of;
use mcp_runtime::serde_json::json;

#[test]
fn every_revision_with_a_handshake_gets_a_session_that_knows_its_client() {
    let server = Fixture::start();
    for revision in ["2024-11-05", "2025-03-26", "2025-06-18", WITH_SESSIONS] {
        let client = server.session(revision);
        assert!(client.session.as_ref().unwrap().bytes().all(|byte| byte.is_ascii_graphic()));
        assert_ne!(client.session, server.session(revision).session);
        assert_eq!(client.call("client_name", json!({})).send().text(), "tester");
    }
}

#[test]
fn a_client_that_says_much_of_itself_gets_an_id_that_fits_a_proxy() {
    let server = Fixture::start();
    let (mut handshake, long) = (initialize(WITH_SESSIONS), "\u{1}".repeat(50_000));
    handshake["params"]["clientInfo"] = json!({"name": long, "version": long, "title": long});
    handshake["params"]["capabilities"]["experimental"] = json!({"x": long});
    let length = server.post(handshake).send().header("mcp-session-id").unwrap().len();
    assert!(length < 3500, "{length}");
}

#[test]
fn a_missing_id_is_400_and_an_unknown_or_altered_one_is_404() {
    let server = Fixture::start();
    let client = server.session(WITH_SESSIONS);
    assert_eq!(client.echo().without("mcp-session-id").send().status, 400);

    let id = client.session.clone().unwrap();
    let from_elsewhere = Fixture::start().session(WITH_SESSIONS).session.unwrap();
    let altered = (0..id.len()).step_by(5).map(|at| {
        format!("{}{}{}", &id[..at], if &id[at..=at] == "A" { "B" } else { "A" }, &id[at + 1..])
    });
    for wrong in altered.chain([from_elsewhere, "unknown".into(), ".".into(), format!("{id}A")]) {
        for request in [client.echo(), client.get(), client.delete()] {
            assert_eq!(request.with("mcp-session-id", &wrong).send().status, 404, "{wrong}");
        }
    }
    assert_eq!(client.echo().send().text(), "hello");
}

#[test]
fn a_stale_id_is_ignored_by_a_handshake_and_by_a_stateless_request() {
    let server = Fixture::start();
    let response = server.post(initialize(WITH_SESSIONS)).with("mcp-session-id", "stale").send();
    assert!(response.header("mcp-session-id").unwrap() != "stale");
    assert_eq!(server.stateless().echo().with("mcp-session-id", "stale").send().text(), "hello");
}

#[test]
fn a_session_outlives_even_its_process_when_the_key_is_kept() {
    let start = || Fixture::with_env("MCP_SECRET_KEYS", format!("{}=", "A".repeat(43)));
    let session = start().session(WITH_SESSIONS).session;
    let client = Client { fixture: &start(), revision: WITH_SESSIONS, session };
    assert_eq!(client.call("client_name", json!({})).send().text(), "tester");
}

#[test]
fn delete_ends_the_session_with_its_calls_and_its_stream() {
    let server = Fixture::start();
    let (client, other) = (server.session(WITH_SESSIONS), server.session(WITH_SESSIONS));
    let (mut stream, call) = (client.get().send(), client.call("hold", json!({})).begin());
    server.until("started", 1);

    assert_eq!(client.delete().send().status, 204);
    server.until("dropped", 1);
    assert!(stream.messages().is_empty() && call.response().messages().is_empty());
    for request in [client.echo(), client.get(), client.delete()] {
        assert_eq!(request.send().status, 404);
    }
    assert_eq!(other.echo().send().text(), "hello");
}

#[test]
fn a_cancellation_reaches_only_the_call_of_its_own_session() {
    let server = Fixture::start();
    let (client, other) = (server.session(WITH_SESSIONS), server.session(WITH_SESSIONS));
    let [cancelled, spared] =
        [&client, &other].map(|client| client.call("hold", json!({})).begin());
    server.until("started", 2);
    client.cancel();
    server.until("dropped", 1);
    assert!(cancelled.response().messages().is_empty());
    server.mark("go");
    assert_eq!(spared.response().text(), "held");
}

#[test]
fn a_question_goes_out_on_its_calls_stream_and_only_its_session_can_answer() {
    let server = Fixture::start();
    let (client, other) = (server.session(WITH_SESSIONS), server.session(WITH_SESSIONS));
    let mut stream = client.call("delete", json!({})).send();
    let question = stream.message();
    assert_eq!(question["method"], "elicitation/create");
    let reply =
        |action| json!({"jsonrpc": "2.0", "id": question["id"], "result": {"action": action}});
    assert_eq!(other.post(reply("decline")).send().status, 202);
    assert_eq!(client.post(reply("accept")).send().status, 202);
    assert_eq!(text_of(&stream.message()), "deleted");
}

#[test]
fn a_question_fails_at_once_for_a_client_that_takes_no_stream() {
    let server = Fixture::start();
    let response = server
        .session(WITH_SESSIONS)
        .call("delete", json!({}))
        .with("accept", "application/json")
        .send();
    assert_eq!(response.json()["result"]["isError"], true);
    assert!(response.body.contains("text/event-stream"));
}

#[test]
fn the_log_level_lasts_for_the_session() {
    let server = Fixture::start();
    let (client, other) = (server.session(WITH_SESSIONS), server.session(WITH_SESSIONS));
    assert_eq!(client.post(rpc("logging/setLevel", json!({"level": "error"}))).send().status, 200);
    let chatter = json!({"times": 1, "bytes": 1});
    assert_eq!(client.call("chatter", chatter.clone()).send().text(), "x");
    assert_eq!(other.call("chatter", chatter).send().messages().len(), 2);
}

#[test]
fn a_second_get_stream_takes_the_place_of_the_first() {
    let server = Fixture::start();
    let client = server.session(WITH_SESSIONS);
    assert_eq!(client.get().with("accept", "application/json").send().status, 406);
    let (mut first, mut second) = (client.get().send(), client.get().send());
    assert!(first.messages().is_empty());
    server.run("touch_list", json!({}));
    assert_eq!(second.message()["method"], "notifications/resources/list_changed");
}

#[test]
fn unsubscribing_stops_the_updates() {
    let server = Fixture::start();
    let client = server.session(WITH_SESSIONS);
    let mut stream = client.listen("note://a");
    client.request("resources/subscribe", json!({"uri": "note://b"})).send();
    client.request("resources/unsubscribe", json!({"uri": "note://a"})).send();
    server.run("touch", json!({"uri": "note://a"}));
    server.run("touch", json!({"uri": "note://b"}));
    assert_eq!(stream.message()["params"]["uri"], "note://b");
}
