#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_tool]
fn forecast(#[arg(range(1..=7))] days: u8) {}

fn main() {}
