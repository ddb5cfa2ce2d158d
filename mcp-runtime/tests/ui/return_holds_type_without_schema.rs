#![allow(unused)]
use mcp_runtime::prelude::*;

struct Point;

#[mcp_tool]
async fn corners() -> Result<Vec<Point>> {
    Ok(Vec::new())
}

fn main() {}
