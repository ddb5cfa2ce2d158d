#![allow(unused)]
use mcp_runtime::prelude::*;

struct Counter;

impl Counter {
    #[mcp_tool]
    fn count() {}
}

fn main() {}
