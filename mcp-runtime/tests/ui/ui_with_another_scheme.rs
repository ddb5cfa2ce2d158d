#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_tool(ui = "https://example.com/chart")]
fn chart() {}

fn main() {}
