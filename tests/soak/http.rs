//! Several clients at once, each of both eras.

use crate::fixture::{Client, Fixture, WITH_SESSIONS, command, initialize, notification, rpc};
use crate::wire::{Request, Response, Socket, text_of};
use fastrand::Rng;
use mcp_runtime::serde_json::{self, Value, json};
use std::thread;
use std::time::Duration;

const CLIENTS: usize = 4;
const ACTS_A_ROUND: usize = 10;

/// A call with an id of its own, as those that were abandoned may still be running.
fn call(client: &Client, id: u32, tool: &str, arguments: Value) -> Request {
    let request = client.call(tool, arguments);
    let mut body: Value = serde_json::from_slice(&request.body).unwrap();
    body["id"] = id.into();
    request.body(body.to_string())
}

fn answers(response: &mut Response) -> Vec<Value> {
    if response.header("content-type") == Some("application/json") {
        return vec![response.json()];
    }
    let mut messages = response.messages();
    messages.retain(|message| message["method"].is_null());
    messages
}

#[track_caller]
fn only_answer(response: &mut Response, id: u32) -> Value {
    let [answer] = answers(response).try_into().unwrap();
    assert_eq!(answer["id"], id, "{answer}");
    answer
}

/// Sends calls down one connection without waiting.
fn pipeline(client: &Client, id: u32, rng: &mut Rng) -> usize {
    let texts: Vec<_> = (0..8).map(|_| "é".repeat(rng.usize(..2000))).collect();
    let requests = (id..).zip(&texts).flat_map(|(id, text)| {
        let tool = if rng.bool() { "echo" } else { "echo_async" };
        let micros = if rng.u8(..4) == 0 { rng.u64(..3000) } else { 0 };
        call(client, id, tool, json!({"text": text, "micros": micros})).bytes()
    });
    let mut socket = Socket::open(client.fixture.port).write(requests.collect::<Vec<_>>());
    for (id, text) in (id..).zip(&texts) {
        let mut response = socket.response();
        assert_eq!(&text_of(&only_answer(&mut response, id)), text);
        socket = response.socket;
    }
    texts.len()
}

/// Abandons a question, or answers it, perhaps after losing its stream.
fn question(client: &Client, id: u32, rng: &mut Rng) -> usize {
    let mut response = call(client, id, "delete", json!({})).send();
    if client.session.is_none() {
        assert_eq!(only_answer(&mut response, id)["result"]["resultType"], "input_required");
        return 1;
    }
    let (question, event) = response.next_with_event().unwrap();
    if rng.u8(..4) == 0 {
        return 1;
    }
    let resumes = rng.bool();
    if resumes {
        drop(response);
        response = client.get().with("last-event-id", &event["id"]).send();
    }
    let reply = json!({"jsonrpc": "2.0", "id": question["id"], "result": {"action": "accept"}});
    assert_eq!(client.post(reply).send().status, 202);
    assert_eq!(text_of(&only_answer(&mut response, id)), "deleted");
    2 + usize::from(resumes)
}

/// Cancels a call that has started. Without a session, hanging up does that.
fn cancel(client: &Client, id: u32) -> usize {
    let mut response = call(client, id, "hold", json!({"logs": true})).send();
    assert_eq!(response.message()["params"]["data"], "before");
    if client.session.is_none() {
        return 1;
    }
    let cancel = notification("notifications/cancelled", json!({"requestId": id}));
    assert_eq!(client.post(cancel).send().status, 202);
    assert_eq!(answers(&mut response), [] as [Value; 0]);
    2
}

/// Leaves a call running on HTTP+SSE.
fn abandon_sse(server: &Fixture) -> usize {
    let mut stream = server.request("GET", "/sse").send();
    let endpoint = stream.event().unwrap().remove("data").unwrap();
    for message in [
        initialize("2024-11-05"),
        rpc("tools/call", json!({"name": "hold", "arguments": {"logs": true}})),
    ] {
        assert_eq!(server.post(message).at(&endpoint).send().status, 202);
        assert!(stream.message()["error"].is_null());
    }
    3
}

/// Returns how many requests it made.
fn act(session: &Client, rng: &mut Rng) -> usize {
    let (server, id) = (session.fixture, rng.u32(2..u32::MAX / 2));
    let stateless = server.stateless();
    let client = if rng.bool() { session } else { &stateless };
    let chatter = call(client, id, "chatter", json!({"times": 3, "bytes": 100}));
    match rng.u8(..12) {
        0..3 => return pipeline(client, id, rng),
        3..5 => return question(client, id, rng),
        5 => return cancel(client, id),
        6 => return abandon_sse(server),
        7 => {
            let answer = only_answer(&mut call(client, id, "crash", json!({})).send(), id);
            assert_eq!(answer["result"]["isError"], true);
        }
        8 => assert_eq!(text_of(&only_answer(&mut chatter.send(), id)).len(), 100),
        9 => {
            let bytes = chatter.bytes();
            let sent = if rng.bool() { bytes.len() } else { rng.usize(..bytes.len()) };
            Socket::open(server.port).write(&bytes[..sent]);
        }
        10 => {
            let _socket = call(&stateless, id, "block", json!({})).begin();
            thread::sleep(Duration::from_micros(rng.u64(..3000)));
        }
        _ => assert_eq!(client.listen("note://a").status, 200),
    }
    1
}

#[test]
fn each_call_gets_one_answer_and_nothing_leaks() {
    let server = Fixture::spawn(command("0").env("CALLS", crate::CALLS).envs(crate::ENVIRONMENT));
    let mut sessions = [(); CLIENTS].map(|()| server.session(WITH_SESSIONS));
    crate::soak("http", server.child.id(), |rng| {
        // Ending a session ends the questions that it left open.
        for session in sessions.iter_mut().filter(|_| rng.u8(..20) == 0) {
            assert_eq!(session.delete().send().status, 204);
            *session = server.session(WITH_SESSIONS);
        }
        thread::scope(|scope| {
            let clients = sessions.each_ref().map(|session| {
                let mut rng = rng.fork();
                scope
                    .spawn(move || (0..ACTS_A_ROUND).map(|_| act(session, &mut rng)).sum::<usize>())
            });
            clients.into_iter().map(|it| it.join().unwrap()).sum()
        })
    });
}
