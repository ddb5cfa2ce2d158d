//! One client that sends a round's requests, of both eras, without waiting for answers.

use crate::fixture::{WITH_SESSIONS, meta, notification};
use crate::wire::text_of;
use fastrand::Rng;
use mcp_runtime::serde_json::{Value, json};
use std::collections::{HashMap, HashSet};
use std::process::Command;
use support::Process;

const REQUESTS_A_ROUND: usize = 100;

enum Expected {
    Text(String),
    Failure,
    InputRequired,
    /// A question's reply may come too late, or never.
    DoneOrFailure,
}

struct Client {
    server: Process,
    last_id: u64,
    owed: HashMap<u64, Expected>,
    /// Those that could end by themselves, and so be answered before the server heard.
    cancelled: HashSet<u64>,
}

impl Client {
    fn request(&mut self, is_stateless: bool, method: &str, mut params: Value) -> u64 {
        self.last_id += 1;
        if is_stateless {
            params["_meta"] = meta();
        }
        self.server.send(
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}),
        );
        self.last_id
    }

    /// Returns the request's id if it is to be cancelled.
    fn send_one(&mut self, rng: &mut Rng) -> Option<u64> {
        let (is_stateless, tag, panics) = (rng.bool(), rng.u64(..1 << 50), rng.u8(..8) == 0);
        let text = format!("{tag}{}", "é".repeat(rng.usize(..2000)));
        let block = json!({"micros": rng.u64(..3000), "panics": panics, "tag": tag});
        let blocked = if panics { Expected::Failure } else { Expected::Text(tag.to_string()) };
        let (name, arguments, expected) = match rng.u8(..20) {
            0..3 => ("block", block, Some(blocked)),
            3..6 => ("block_async", block, Some(blocked)),
            6 => ("echo", json!({"text": tag}), Some(Expected::Failure)),
            7 => ("wait_briefly", json!({}), Some(Expected::Failure)),
            8..10 if is_stateless => ("careful", json!({}), Some(Expected::InputRequired)),
            8..10 => ("careful", json!({}), Some(Expected::DoneOrFailure)),
            10 => ("toil", json!({}), None),
            11 => ("wait", json!({"ballast": text}), None),
            12 => {
                let filter = json!({"notifications": {"toolsListChanged": true}});
                return Some(self.request(true, "subscriptions/listen", filter));
            }
            _ => ("echo", json!({"text": text}), Some(Expected::Text(text))),
        };
        let id =
            self.request(is_stateless, "tools/call", json!({"name": name, "arguments": arguments}));
        match expected {
            Some(expected) if rng.u8(..10) > 0 => return self.owed.insert(id, expected).and(None),
            Some(_) => _ = self.cancelled.insert(id),
            None => {}
        }
        Some(id)
    }

    fn round(&mut self, rng: &mut Rng) -> usize {
        let mut doomed = Vec::new();
        for left in (0..REQUESTS_A_ROUND).rev() {
            doomed.extend(self.send_one(rng));
            if left == 0 || rng.u8(..4) == 0 {
                for id in doomed.drain(..) {
                    self.server
                        .send(notification("notifications/cancelled", json!({"requestId": id})));
                }
            }
        }
        while !self.owed.is_empty() {
            let message = self.server.receive();
            if message["method"] == "elicitation/create" && rng.bool() {
                self.server.send(
                    json!({"jsonrpc": "2.0", "id": message["id"], "result": {"action": "accept"}}),
                );
            }
            settle(&message, &mut self.owed, &mut self.cancelled);
        }
        REQUESTS_A_ROUND
    }
}

fn settle(message: &Value, owed: &mut HashMap<u64, Expected>, cancelled: &mut HashSet<u64>) {
    if message["method"].is_string() {
        return;
    }
    let (id, result) = (message["id"].as_u64().unwrap(), &message["result"]);
    match owed.remove(&id) {
        Some(Expected::Text(text)) => assert_eq!(text_of(message), text),
        Some(Expected::Failure) => assert_eq!(result["isError"], true, "{message}"),
        Some(Expected::InputRequired) => assert_eq!(result["resultType"], "input_required"),
        Some(Expected::DoneOrFailure) => {
            assert!(result["isError"] == true || text_of(message) == "done")
        }
        None => assert!(cancelled.remove(&id), "no answer was due: {message}"),
    }
}

#[test]
fn each_call_gets_one_answer_and_nothing_leaks() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_stdio-fixture"));
    command
        .env("FIXTURE_CALLS", crate::CALLS)
        .env("FIXTURE_ANSWER_MS", "100")
        .envs(crate::ENVIRONMENT);
    let mut server = Process::spawn(&mut command);
    server.initialize(WITH_SESSIONS, json!({"elicitation": {}}));
    let mut client = Client { server, last_id: 0, owed: HashMap::new(), cancelled: HashSet::new() };
    crate::soak("stdio", client.server.id(), |rng| client.round(rng));

    let (status, rest, _) = client.server.finish();
    assert!(status.success());
    for message in rest {
        settle(&message, &mut client.owed, &mut client.cancelled);
    }
}
