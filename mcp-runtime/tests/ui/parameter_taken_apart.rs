#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_tool]
fn add((a, b): (u8, u8)) {}

fn main() {}
