#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_tool]
fn add(#[arg(description = "The first.")] a: u8) {}

fn main() {}
