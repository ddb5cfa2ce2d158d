#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_tool]
fn add(a: u8, b: u8) -> u8 {
    let sum = a + b
    sum
}

fn main() {}
