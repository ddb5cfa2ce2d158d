#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_tool]
fn forecast(#[arg(default = 1.5)] days: u8) {}

fn main() {}
