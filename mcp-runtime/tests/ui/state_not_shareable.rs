#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_tool]
fn count(total: State<std::cell::Cell<u32>>) {}

fn main() {}
