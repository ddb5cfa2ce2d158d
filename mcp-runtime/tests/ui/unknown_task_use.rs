#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_tool(task = true)]
fn wait() {}

fn main() {}
