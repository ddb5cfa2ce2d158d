#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_tool]
fn add(#[arg(min = 1)] a: u8) {}

fn main() {}
