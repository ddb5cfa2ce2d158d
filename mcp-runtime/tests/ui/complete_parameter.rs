#![allow(unused)]
use mcp_runtime::prelude::*;

fn cities(typed: &str) -> Vec<String> {
    vec![typed.into()]
}

#[mcp_prompt]
fn trip(#[arg(complete = cities)] city: String) -> String {
    city
}

fn main() {}
