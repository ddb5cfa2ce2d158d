#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_tool]
fn alerts(#[arg(length(equal = 2, max = 3))] state: &str) {}

fn main() {}
