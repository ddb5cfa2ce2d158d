#![allow(unused)]
use mcp_runtime::prelude::*;

struct Note;

#[mcp_resource("notes://first")]
fn first() -> Option<Note> {
    None
}

fn main() {}
