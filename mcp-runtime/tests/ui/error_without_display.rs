#![allow(unused)]
use mcp_runtime::prelude::*;

struct Oops;

#[mcp_tool]
fn risky() -> Result<String, Oops> {
    Err(Oops)
}

fn main() {}
