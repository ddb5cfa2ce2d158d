#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_tool]
#[mcp_tool(name = "plus")]
fn add() {}

fn main() {}
