#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_tool(readonly)]
fn add() {}

fn main() {}
