#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_tool]
fn keep(text: &'static str) {}

fn main() {}
