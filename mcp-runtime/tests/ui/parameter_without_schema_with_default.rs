#![allow(unused)]
use mcp_runtime::prelude::*;

#[derive(Default)]
struct Point;

#[mcp_tool]
async fn plot(#[arg(default)] point: Point) {}

fn main() {}
