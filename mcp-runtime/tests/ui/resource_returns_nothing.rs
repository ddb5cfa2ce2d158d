#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_resource("notes://first")]
fn first() {}

fn main() {}
