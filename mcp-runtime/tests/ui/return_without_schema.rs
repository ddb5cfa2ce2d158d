#![allow(unused)]
use mcp_runtime::prelude::*;

struct Point;

#[mcp_tool]
fn origin() -> Point {
    Point
}

fn main() {}
