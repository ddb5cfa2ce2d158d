#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_resource]
fn note() -> String {
    String::new()
}

fn main() {}
