//! What one request costs between its bytes and its answer's, with no system call in between.
//! `benches/compare` measures real processes beside other SDKs.

use mcp_runtime::prelude::*;
use mcp_runtime::serde_json::{Value, json};
use mcp_runtime::{Tool, tokio};
use std::io::{Cursor, Write};
use std::sync::mpsc::{Sender, channel};
use std::time::Instant;

/// Add two integers.
#[mcp_tool]
fn add(a: i64, b: i64) -> i64 {
    a + b
}

/// Add two integers.
#[mcp_tool]
async fn add_async(a: i64, b: i64) -> i64 {
    a + b
}

/// Count the bytes of a text.
#[mcp_tool]
fn measure(text: &str) -> usize {
    text.len()
}

/// Add many integers.
#[mcp_tool]
fn sum(numbers: Vec<i64>) -> i64 {
    numbers.iter().sum()
}

/// Counts the answers that hold the expected text, and says when each write came.
struct Tally(&'static str, Sender<(usize, Instant)>);

impl Write for Tally {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        let right = String::from_utf8_lossy(bytes).matches(self.0).count();
        self.1.send((right, Instant::now())).map_err(std::io::Error::other)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// Microseconds for each request.
async fn time(method: &str, mut params: Value, expected: &'static str, count: usize) -> f64 {
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": "bench", "version": "1.0.0"},
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
    let input = Cursor::new(format!("{request}\n").repeat(count));
    let schema = json!({"type": "object", "properties": {"query": {"type": "string"}}});
    let filler =
        |index| Tool::new(format!("filler_{index}"), schema.clone(), |_, _| async { Ok(()) });
    let server = (0..100).map(filler).fold(server!("bench"), Server::tool);
    let (sender, writes) = channel();
    let started = Instant::now();
    server.serve_streams(input, Tally(expected, sender)).await.unwrap();
    let (right, ended) =
        writes.try_iter().fold((0, started), |(all, _), (right, at)| (all + right, at));
    assert_eq!(right, count, "every answer is right");
    (ended - started).as_secs_f64() * 1e6 / count as f64
}

#[tokio::main]
async fn main() {
    let call =
        |name, arguments: Value| ("tools/call", json!({"name": name, "arguments": arguments}));
    let rows = [
        ("two integers", call("add", json!({"a": 20, "b": 22})), r#""42""#, 200_000),
        ("two integers, async", call("add_async", json!({"a": 20, "b": 22})), r#""42""#, 200_000),
        ("two integers, repaired", call("add", json!({"a": "20", "b": 22.0})), r#""42""#, 100_000),
        ("a list of 104 tools", ("tools/list", json!({})), "cacheScope", 20_000),
        ("1 kB of text", call("measure", json!({"text": "x".repeat(1_000)})), r#""1000""#, 100_000),
        (
            "1 MB of text",
            call("measure", json!({"text": "x".repeat(1_000_000)})),
            r#""1000000""#,
            200,
        ),
        ("10,000 integers", call("sum", json!({"numbers": vec![7; 10_000]})), r#""70000""#, 1_000),
    ];
    for (name, (method, params), expected, count) in rows {
        let mut rounds = Vec::new();
        for _ in 0..5 {
            rounds.push(time(method, params.clone(), expected, count).await);
        }
        rounds.sort_by(f64::total_cmp);
        println!("{name:<24} {:>9.2} µs", rounds[2]);
    }
}
