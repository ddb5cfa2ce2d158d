#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_prompt]
fn answer() -> u32 {
    42
}

fn main() {}
