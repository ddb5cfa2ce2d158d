#![allow(unused)]
use mcp_runtime::prelude::*;

#[derive(mcp_runtime::serde::Deserialize)]
#[serde(crate = "mcp_runtime::serde")]
struct Point;

#[mcp_type(input)]
struct Line {
    from: Point,
}

fn main() {}
