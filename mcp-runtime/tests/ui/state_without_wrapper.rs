#![allow(unused)]
use mcp_runtime::prelude::*;

struct Pool;

#[mcp_tool]
fn count(pool: &Pool) {}

fn main() {}
