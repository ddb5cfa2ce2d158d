#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_tool(title = "Add", title = "Sum")]
fn add() {}

fn main() {}
