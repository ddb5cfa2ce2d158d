#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_tool]
fn greet() -> impl Into<String> {
    "hello"
}

fn main() {}
