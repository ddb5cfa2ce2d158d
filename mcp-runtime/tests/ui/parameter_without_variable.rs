#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_resource("notes://{id}")]
fn note(id: u32, format: &str) -> String {
    format!("{id}.{format}")
}

fn main() {}
