//! Notifications, headers and schemas.

use mcp_runtime::Tool;
use mcp_runtime::prelude::*;
use mcp_runtime::serde_json::json;
use mcp_runtime::tokio::time::{Duration, sleep};

const STEP: Duration = Duration::from_millis(50);

/// Send three log messages.
#[mcp_tool]
async fn test_tool_with_logging(ctx: Context) -> &'static str {
    for message in ["Tool execution started", "Tool processing data", "Tool execution completed"] {
        ctx.log(LogLevel::Info, message);
        sleep(STEP).await;
    }
    "Logged three messages."
}

/// Send a log message, if the client asked for any.
#[mcp_tool]
fn test_logging_tool(ctx: Context) -> &'static str {
    ctx.log(LogLevel::Info, "The tool ran.");
    "Done."
}

/// Report progress three times.
#[mcp_tool]
async fn test_tool_with_progress(ctx: Context) -> &'static str {
    for done in [0, 50, 100] {
        ctx.progress(done, 100);
        sleep(STEP).await;
    }
    "Done."
}

/// Answer on a stream that can be resumed.
#[mcp_tool]
async fn test_reconnection(ctx: Context) -> &'static str {
    ctx.log(LogLevel::Info, "The stream is open.");
    sleep(STEP).await;
    "Done."
}

/// Add a tool, or remove it if it is there.
#[mcp_tool]
fn test_trigger_tool_change(server: ServerHandle) -> Result<&'static str> {
    if !server.remove_tool("passing_tool") {
        let tool = Tool::new("passing_tool", json!({"type": "object"}), |_, _| async {
            Ok("Here for now.")
        });
        server.add_tool(tool.description("Comes and goes."))?;
    }
    Ok("The tools have changed.")
}

/// Add a prompt, or remove it if it is there.
#[mcp_tool]
fn test_trigger_prompt_change(server: ServerHandle) -> Result<&'static str> {
    if !server.remove_prompt("passing_prompt") {
        let prompt =
            mcp_runtime::Prompt::new("passing_prompt", |_, _| async { Ok("Here for now.") });
        server.add_prompt(prompt.description("Comes and goes."))?;
    }
    Ok("The prompts have changed.")
}

/// Return an argument that is mirrored in a header.
#[mcp_tool]
fn test_custom_header(#[arg(header)] region: String) -> String {
    region
}

/// Its schema uses keywords that a derived one avoids, so it is given as JSON.
pub(crate) fn json_schema_tool() -> Tool {
    let text = json!({"type": "string"});
    let schema = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "$defs": {
            "address": {"$anchor": "addressDef", "type": "object", "properties": {"street": text, "city": text}},
        },
        "properties": {
            "name": text,
            "address": {"$ref": "#/$defs/address"},
            "contactMethod": {"type": "string", "enum": ["phone", "email"]},
            "phone": text,
            "email": text,
        },
        "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
        "if": {"properties": {"contactMethod": {"const": "phone"}}, "required": ["contactMethod"]},
        "then": {"required": ["phone"]},
        "else": {"required": ["email"]},
        "additionalProperties": false,
    });
    Tool::new("json_schema_2020_12_tool", schema, |arguments, _| async { Ok(arguments) })
        .description("Tool with JSON Schema 2020-12 features")
}
