#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_type]
struct Trip {
    #[arg(range(min = 1))]
    days: u8,
}

fn main() {}
