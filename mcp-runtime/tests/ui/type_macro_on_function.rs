#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_type]
fn add() {}

fn main() {}
