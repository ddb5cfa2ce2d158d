//! The smallest server, for build time and binary size.

use mcp_runtime::prelude::*;

/// Add two integers.
#[mcp_tool]
fn add(a: i64, b: i64) -> i64 {
    a + b
}

fn main() -> ExitCode {
    server!("one").run()
}
