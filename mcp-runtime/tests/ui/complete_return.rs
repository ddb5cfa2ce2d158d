#![allow(unused)]
use mcp_runtime::prelude::*;

fn cities(typed: Partial) -> String {
    typed.to_uppercase()
}

#[mcp_prompt]
fn trip(#[arg(complete = cities)] city: String) -> String {
    city
}

fn main() {}
