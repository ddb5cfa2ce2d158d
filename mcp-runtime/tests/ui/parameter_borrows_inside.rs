#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_tool]
fn join(words: Vec<&str>) {}

fn main() {}
