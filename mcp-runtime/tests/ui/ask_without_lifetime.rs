#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_tool]
async fn book(ask: Ask) {}

fn main() {}
