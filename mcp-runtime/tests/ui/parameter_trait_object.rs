#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_tool]
fn show(value: &dyn std::fmt::Debug) {}

fn main() {}
