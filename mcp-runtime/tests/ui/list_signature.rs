#![allow(unused)]
use mcp_runtime::prelude::*;

fn pages() -> Vec<String> {
    Vec::new()
}

#[mcp_resource("notes://{id}", list = pages)]
fn note(id: String) -> String {
    id
}

fn main() {}
