#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_tool]
fn 더하기() {}

fn main() {}
