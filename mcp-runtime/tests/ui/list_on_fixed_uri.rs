#![allow(unused)]
use mcp_runtime::prelude::*;

fn pages(_: Option<String>) -> Page {
    Page::default()
}

#[mcp_resource("notes://first", list = pages)]
fn first() -> String {
    String::new()
}

fn main() {}
