#![allow(unused)]
use mcp_runtime::prelude::*;

struct Seat;

#[mcp_tool]
fn book(#[arg(ask = "Which seat?")] seat: Seat) {}

fn main() {}
