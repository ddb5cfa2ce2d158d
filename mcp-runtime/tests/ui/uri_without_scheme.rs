#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_resource("notes/{id}")]
fn note(id: u32) -> String {
    id.to_string()
}

fn main() {}
