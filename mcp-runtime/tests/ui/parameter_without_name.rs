#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_tool]
fn add(_: u8) {}

fn main() {}
