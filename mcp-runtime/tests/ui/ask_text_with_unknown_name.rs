#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_tool]
fn delete(path: &str, #[arg(ask = "Delete {target}?")] _sure: Confirm) {}

fn main() {}
