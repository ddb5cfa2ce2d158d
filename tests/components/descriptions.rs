//! Doc comments of every style become descriptions.

use crate::{connect, listed};
use mcp_runtime::prelude::*;
use mcp_runtime::tokio;

/// 글자를 "세 칸" 옮긴다. 🔐
///
/// - مرحبا \ {braces}
///   - nested
#[mcp_tool]
fn lines(
    /// 첫 줄
    /// second line
    _text: &str,
) {
}

/**
 * Starred.
 *
 * Second paragraph.
 */
#[mcp_tool]
fn starred() {}

/** One line. */
#[mcp_tool]
fn block() {}

/// Above.
#[mcp_tool]
/// Below.
#[doc(alias = "both")]
fn around() {}

#[doc = concat!("Version ", 2, ".")]
#[mcp_tool]
fn computed() {}

#[doc = "Windows.\r\nSecond.\r\n"]
#[mcp_tool]
fn crlf() {}

/// For the programmer.
#[mcp_tool(description = "For the model.")]
fn replaced() {}

#[mcp_tool]
fn silent() {}

#[tokio::test]
async fn the_text_is_kept_and_its_frame_is_not() {
    let client = connect(server!("docs")).await;
    for (tool, description) in [
        ("lines", "글자를 \"세 칸\" 옮긴다. 🔐\n\n- مرحبا \\ {braces}\n  - nested"),
        ("starred", "Starred.\n\nSecond paragraph."),
        ("block", "One line."),
        ("around", "Above.\nBelow."),
        ("computed", "Version 2."),
        ("crlf", "Windows.\nSecond."),
        ("replaced", "For the model."),
    ] {
        assert_eq!(listed(&client, tool).await["description"], description);
    }
    assert_eq!(listed(&client, "silent").await.get("description"), None);
    let schema = &listed(&client, "lines").await["inputSchema"];
    assert_eq!(schema["properties"]["_text"]["description"], "첫 줄\nsecond line");
}
