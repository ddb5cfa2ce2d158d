#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_tool]
fn forecast(#[arg(range(min = "1"))] days: u8) {}

fn main() {}
