#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_tool]
unsafe fn peek() {}

fn main() {}
