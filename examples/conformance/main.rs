//! The fixtures that the official conformance suite calls. It fixes their names and their texts.
//!
//! Run it with `cargo run --example conformance -- --http 3000`.

mod content;
mod protocol;
mod questions;
mod tasks;

use mcp_runtime::prelude::*;

fn main() -> ExitCode {
    server!("conformance").tool(protocol::json_schema_tool()).run()
}
