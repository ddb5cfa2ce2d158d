#![allow(unused)]
use mcp_runtime::prelude::*;

struct Counter;

#[mcp_tool]
impl Counter {}

fn main() {}
