#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_tool(name = "notes.add")]
fn add() {}

fn main() {}
