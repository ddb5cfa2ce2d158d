//! The stdio transport, against real processes.

mod blocking;
mod envelope;
mod exits;
mod limits;
mod logging;
mod questions;
mod wire;

use mcp_runtime::serde_json::{Value, json};
use std::collections::BTreeMap;
use std::process::Command;
use support::Process;

/// The fixture, with its `FIXTURE_…` settings.
fn command(settings: &[(&str, usize)]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_stdio-fixture"));
    command.env_remove("RUST_LOG").env("RUST_BACKTRACE", "0");
    for (name, value) in settings {
        command.env(format!("FIXTURE_{name}"), value.to_string());
    }
    command
}

/// The fixture, after the handshake.
fn start(settings: &[(&str, usize)]) -> Process {
    let mut server = Process::spawn(&mut command(settings));
    server.initialize("2025-11-25", json!({"elicitation": {}}));
    server
}

fn request(id: impl Into<Value>, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id.into(), "method": method, "params": params})
}

fn call(id: impl Into<Value>, name: &str, arguments: Value) -> Value {
    request(id, "tools/call", json!({"name": name, "arguments": arguments}))
}

fn cancel(id: impl Into<Value>) -> Value {
    json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id.into()}})
}

/// The `_meta` of a 2026-07-28 client that knows tasks.
fn stateless() -> Value {
    json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {"extensions": {"io.modelcontextprotocol/tasks": {}}},
    })
}

fn lines(messages: impl IntoIterator<Item = Value>) -> String {
    messages.into_iter().map(|message| format!("{message}\n")).collect()
}

fn text(result: &Value) -> &str {
    result["content"][0]["text"].as_str().unwrap_or_else(|| panic!("no text in {result}"))
}

/// The server answers, and had nothing else to say before.
#[track_caller]
fn assert_alive(server: &mut Process) {
    assert_eq!(server.request("ping", json!({}))["result"], json!({}));
}

#[track_caller]
fn assert_error(response: &Value, id: impl Into<Value>, code: i32, words: &str) {
    assert_eq!(
        (&response["id"], &response["error"]["code"]),
        (&id.into(), &code.into()),
        "{response}"
    );
    assert!(response["error"]["message"].as_str().unwrap().contains(words), "{response}");
}

/// Waits until the fixture has counted `what` this often.
fn reach(server: &mut Process, what: &str, times: usize) {
    let result = server.call("reached", json!({"what": what, "times": times}));
    assert_eq!(result, json!({"content": []}));
}

/// Fails if an id is answered twice.
fn by_id(responses: impl IntoIterator<Item = Value>) -> BTreeMap<u64, Value> {
    let mut answers = BTreeMap::new();
    for response in responses {
        let earlier = answers.insert(response["id"].as_u64().unwrap(), response);
        assert_eq!(earlier, None);
    }
    answers
}

/// Lets the held calls `0..held` go, and checks that each succeeds.
fn release(server: &mut Process, held: u64) {
    server.send(call(held, "release", json!({})));
    let answers = by_id((0..=held).map(|_| server.receive()));
    assert!(answers.keys().copied().eq(0..=held));
    for answer in answers.values() {
        assert_eq!(answer["result"], json!({"content": []}), "{answer}");
    }
}

#[cfg(target_os = "linux")]
fn peak_mebibytes(process: u32) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    peak.trim_end_matches("kB").trim().parse::<u64>().unwrap() >> 10
}
