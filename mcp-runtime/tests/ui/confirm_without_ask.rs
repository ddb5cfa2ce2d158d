#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_tool]
fn delete(sure: Confirm) {}

fn main() {}
