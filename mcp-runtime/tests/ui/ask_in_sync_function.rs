#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_tool]
fn book(ask: Ask<'_>) {}

fn main() {}
