//! Long calls, for the tasks extension.

use crate::questions::Name;
use mcp_runtime::prelude::*;
use mcp_runtime::tokio::time::{Duration, sleep};
use mcp_runtime::tokio::try_join;

/// Greet someone. This is never a task.
#[mcp_tool]
fn greet(name: &str) -> String {
    format!("Hello, {name}!")
}

/// Wait, and then answer.
#[mcp_tool(task)]
async fn slow_compute(seconds: u16, #[arg(default = "work")] label: &str) -> String {
    sleep(Duration::from_secs(seconds.into())).await;
    format!("Finished {label} after {seconds} s.")
}

/// Fail after a second.
#[mcp_tool(task = "required")]
async fn failing_job() -> Result<()> {
    sleep(Duration::from_secs(1)).await;
    Err(Error::new("The job failed, as it always does."))
}

/// Panic.
#[mcp_tool(task)]
fn protocol_error_job() {
    panic!("this job always panics");
}

/// Ask from inside a task. Nothing is deleted.
#[mcp_tool(task)]
async fn confirm_delete(filename: &str, ask: Ask<'_>) -> Result<String> {
    ask.confirm("confirm", format!("Delete {filename}?")).await?;
    Ok(format!("Deleting {filename} was confirmed."))
}

/// Ask two questions at once from inside a task.
#[mcp_tool(task)]
async fn multi_input(ask: Ask<'_>) -> Result<String> {
    let (Name { name }, _) =
        try_join!(ask.form("name", "What is your name?"), ask.confirm("confirm", "Go on?"))?;
    Ok(format!("Hello, {name}!"))
}

/// Ask first, and then become a task.
#[mcp_tool(task = "required")]
fn test_tool_with_task(#[arg(ask = "What is your name?")] user_name: Name) -> String {
    format!("Hello, {}!", user_name.name)
}
