#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_tool]
fn add(a: u8, #[arg(rename = "a")] b: u8) {}

fn main() {}
