#![allow(unused)]
use mcp_runtime::prelude::*;

struct Point;

#[mcp_tool]
fn plot(points: Option<&[Point]>) {}

fn main() {}
