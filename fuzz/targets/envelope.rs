//! Any bytes on stdin, cut into reads of any size: each line that comes back is JSON-RPC, each
//! request gets one answer with its own id, and nothing else is answered.
#![no_main]

use mcp_runtime::Limits;
use mcp_runtime::prelude::*;
use mcp_runtime::serde_json::{self, Value, value::RawValue};
use mcp_runtime_fuzz::block_on;
use std::collections::{BTreeMap, VecDeque};
use std::io::{self, Read, Write};
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

const LIMIT: usize = 400;
const HANDSHAKE: &str =
    r#"{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-03-26"}}"#;

type Object<'a> = BTreeMap<String, &'a RawValue>;

/// Echo.
#[mcp_tool]
fn echo(value: Value, ctx: Context) -> Value {
    ctx.progress(1, 2);
    value
}

/// Echo.
#[mcp_prompt]
fn say(text: String) -> String {
    text
}

/// Echo.
#[mcp_resource("note://{name}")]
async fn note(name: String) -> String {
    name
}

struct Trickle(VecDeque<u8>, usize);

impl Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(&mut buffer[..self.1])
    }
}

struct Sink(Sender<Vec<u8>>);

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        _ = self.0.send(bytes.into());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The answers that an input calls for, worked out with serde_json alone. An id is JSON text.
#[derive(Default, Debug)]
struct Expected {
    required: Vec<String>,
    allowed: Vec<String>,
    /// How many may have any id.
    unknown: usize,
    may_lose_answers: bool,
}

impl Expected {
    fn line(&mut self, line: &[u8]) {
        let text = str::from_utf8(line).unwrap_or("not text");
        let text = text.trim_start_matches('\u{feff}');
        let json = serde_json::from_str(text).ok().map(RawValue::get);
        let value = serde_json::from_str::<Value>(text);
        if line.len() > LIMIT {
            // The refusal may come before the id has been read, and again with it.
            self.allowed.push("null".into());
            match serde_json::from_str::<Object>(text) {
                Ok(message) if !text.contains("\\u") && text.matches("\"id\"").count() == 1 => {
                    self.allowed.extend(message.get("id").map(|id| id.get().into()));
                    self.unknown += usize::from(!message.contains_key("id"));
                }
                _ => self.unknown += 2,
            }
        } else if text.replace('\u{feff}', "").trim_ascii().is_empty() {
            self.allowed.push("null".into());
        } else if let (Some(json), Ok(_)) = (json, value) {
            match serde_json::from_str::<Vec<&RawValue>>(json) {
                Ok(batch) if !batch.is_empty() => {
                    batch.iter().for_each(|it| self.message(it.get()))
                }
                _ => self.message(json),
            }
        } else if json.is_some() {
            // Such as 1e999 or half a surrogate pair: JSON to some parsers only.
            self.unknown += line.len();
            self.may_lose_answers = true;
        } else {
            self.required.push("null".into());
        }
    }

    fn message(&mut self, json: &str) {
        let message: Object = serde_json::from_str(json).unwrap_or_default();
        let get = |key| message.get(key).map(|value| value.get());
        let method = get("method").and_then(|json| serde_json::from_str::<String>(json).ok());
        match method.as_deref() {
            Some("notifications/cancelled") => self.may_lose_answers = true,
            // A later batch may be refused whole.
            Some("initialize") => {
                self.may_lose_answers = true;
                self.allowed.extend(vec!["null".into(); LIMIT]);
            }
            _ => {}
        }
        let is_response = get("method").is_none() && get("result").or(get("error")).is_some();
        let is_notification =
            get("id").is_none() && method.is_some() && get("jsonrpc") == Some("\"2.0\"");
        if !is_response && !is_notification {
            let id = get("id").filter(|id| !id.starts_with(['[', '{', 't', 'f']));
            self.required.push(id.unwrap_or("null").into());
        }
    }

    fn take(&mut self, answer: &Object) {
        assert_eq!(answer["jsonrpc"].get(), "\"2.0\"");
        if answer.contains_key("method") {
            return;
        }
        assert_ne!(answer.contains_key("result"), answer.contains_key("error"));
        let id = answer.get("id").map_or("null", |id| id.get());
        for ids in [&mut self.required, &mut self.allowed] {
            if let Some(index) = ids.iter().position(|it| it == id) {
                return drop(ids.swap_remove(index));
            }
        }
        assert!(self.unknown > 0, "nothing asked for {answer:?}");
        self.unknown -= 1;
    }
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [read_size, input @ ..] = data else {
        return;
    };
    let mut expected = Expected::default();
    expected.required.push("0".into());
    for line in input.split(|byte| *byte == b'\n') {
        expected.line(line.strip_suffix(b"\r").unwrap_or(line));
    }

    let input = [HANDSHAKE.as_bytes(), b"\n", input].concat();
    let input = Trickle(input.into(), usize::from(*read_size) + 1);
    let (writer, output) = channel();
    let server = server!("fuzz").limits(Limits {
        message_bytes: LIMIT,
        shutdown_grace: Duration::from_secs(600),
        ..Limits::default()
    });
    block_on(server.serve_streams(input, Sink(writer))).unwrap();

    let output = String::from_utf8(output.try_iter().flatten().collect()).unwrap();
    for line in output.lines() {
        let answers = serde_json::from_str(line).map(|answer| vec![answer]);
        let answers = answers.or_else(|_| serde_json::from_str(line)).expect(line);
        answers.iter().for_each(|answer| expected.take(answer));
    }
    assert!(expected.may_lose_answers || expected.required.is_empty(), "{expected:?}");
});
