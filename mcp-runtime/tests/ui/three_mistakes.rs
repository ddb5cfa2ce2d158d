#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_tool(name = "a b", time_out = "1s")]
fn add(#[arg(defualt)] a: u8) {}

fn main() {}
