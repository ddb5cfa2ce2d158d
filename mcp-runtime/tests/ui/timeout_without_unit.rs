#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_tool(timeout = 20)]
fn wait() {}

fn main() {}
