#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_tool]
fn echo<T>(value: T) -> T {
    value
}

fn main() {}
