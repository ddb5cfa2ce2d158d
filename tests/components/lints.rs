//! Generated code sets off no lint that a strict crate turns on. `cargo clippy` checks its half.

#![forbid(unsafe_code, unused_imports, unused_variables, non_snake_case, unreachable_code)]
#![deny(
    warnings,
    rust_2018_idioms,
    trivial_casts,
    unused_qualifications,
    unused_results,
    unused_lifetimes
)]
#![deny(
    clippy::pedantic,
    clippy::nursery,
    clippy::unwrap_used,
    clippy::shadow_reuse,
    clippy::absolute_paths
)]

use crate::{connect, text};
use mcp_runtime::prelude::*;
use mcp_runtime::serde_json::json;
use mcp_runtime::testing::Answer;
use mcp_runtime::tokio::{self, task};
use std::path::Path;

#[mcp_type]
struct Size {
    bytes: usize,
}

#[mcp_tool(timeout = "1m", scopes("files"))]
async fn measure(
    path: &Path,
    suffix: Option<&str>,
    #[arg(default = 1, range(min = 1))] copies: usize,
    #[arg(ask = "Measure {path}?")] _sure: Confirm,
) -> Result<Size> {
    task::yield_now().await;
    let bytes = path.as_os_str().len() + suffix.map_or(0, str::len);
    Ok(Size { bytes: bytes.checked_mul(copies).explain("Too many.")? })
}

#[deprecated]
#[mcp_tool]
const fn old() {}

#[mcp_resource("greetings://{name}")]
fn greeting(name: &str, word: &State<String>) -> String {
    format!("{} {name}", word.as_str())
}

#[tokio::test]
async fn a_strict_module_is_served() {
    let client = connect(server!("strict").state(String::from("Hello"))).await;
    _ = client.answer(Answer::confirm());
    let size = text(&client, "measure", json!({"path": "a/b", "suffix": ".c"})).await;
    assert_eq!(size, r#"{"bytes":5}"#);
    assert_eq!(client.questions()[0]["message"], "Measure a/b?");
}
