#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_resource("notes://{id}")]
fn note(number: u32) -> String {
    number.to_string()
}

fn main() {}
