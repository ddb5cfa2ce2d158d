#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_tool]
fn push(items: &mut Vec<u8>) {}

fn main() {}
