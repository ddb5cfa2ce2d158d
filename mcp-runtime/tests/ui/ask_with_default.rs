#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_tool]
fn delete(#[arg(ask = "Sure?", default)] _sure: Confirm) {}

fn main() {}
