//! What both modes of the benchmark share: starting servers, talking to them, and reading clocks.

pub mod cargo;
mod connection;
pub mod load;
mod options;
mod process;
pub mod report;
pub mod system;

pub use connection::{Connection, Request, Revision};
pub use options::Options;
pub use process::{Process, Program, Transport};

use serde_json::{Value, json};

/// The parameters of `tools/call`.
pub fn call(name: &str, arguments: Value) -> Value {
    json!({ "name": name, "arguments": arguments })
}

/// The first text block of a tool's result, unless the tool failed.
pub fn text(result: &Value) -> Option<&str> {
    let text = result["content"][0]["text"].as_str();
    text.filter(|_| result["isError"] != true)
}

/// The error for an answer that is not the right one.
pub fn wrong(answer: &Value) -> anyhow::Error {
    anyhow::anyhow!("wrong answer: {:.600}", answer.to_string())
}
