#![allow(unused)]
use mcp_runtime::prelude::*;

#[mcp_resource("files://{path*}")]
fn file(path: String) -> String {
    path
}

fn main() {}
