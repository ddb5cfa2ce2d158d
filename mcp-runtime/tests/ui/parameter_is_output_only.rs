#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_type(output)]
struct Point {}

#[mcp_tool]
fn plot(point: Point) {}

fn main() {}
