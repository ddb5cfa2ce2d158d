//! The server under test, with a component for each feature.

use std::time::Duration;

use mcp_runtime::prelude::*;
use mcp_runtime::serde_json::json;
use mcp_runtime::{Resource, Tool, tokio};

/// How many tools and templates are made at run time, beside those below.
#[derive(Clone, Copy, Default)]
pub struct Extras {
    pub tools: usize,
    pub templates: usize,
}

pub fn build(extras: Extras) -> Server {
    let mut server = server!("wide");
    for n in 0..extras.tools {
        let properties = json!({ "query": { "type": "string" }, "limit": { "type": "integer" }, "exact": { "type": "boolean" } });
        let schema = json!({ "type": "object", "properties": properties });
        server = server.tool(Tool::new(format!("extra_{n}"), schema, move |_, _| async move {
            Ok(n.to_string())
        }));
    }
    for n in 0..extras.templates {
        server = server.resource(Resource::new(
            format!("extra://shelf/{n}/{{id}}"),
            format!("extra_{n}"),
            move |_, _| async move { Ok(n.to_string()) },
        ));
    }
    server
}

/// Add two integers.
#[mcp_tool]
fn add(a: usize, b: usize) -> usize {
    a + b
}

/// Add two integers, after giving way once.
#[mcp_tool]
async fn add_async(a: usize, b: usize) -> usize {
    tokio::task::yield_now().await;
    a + b
}

/// Add two integers as a task.
#[mcp_tool(task)]
async fn add_task(a: usize, b: usize) -> usize {
    a + b
}

/// Wait without holding a thread.
#[mcp_tool]
async fn sleep(ms: u64) -> u64 {
    tokio::time::sleep(Duration::from_millis(ms)).await;
    ms
}

/// Hold a thread.
#[mcp_tool]
fn block(ms: u64) -> u64 {
    std::thread::sleep(Duration::from_millis(ms));
    ms
}

#[mcp_type]
#[serde(rename_all = "lowercase")]
enum Speed {
    Normal,
    Express,
}

#[mcp_type]
struct Item {
    #[schemars(length(max = 12), pattern("^[A-Z]+-[0-9]+$"))]
    sku: String,
    #[schemars(range(min = 1, max = 99))]
    count: u32,
    speed: Speed,
}

/// Count the pieces in an order.
#[mcp_tool]
fn order(#[arg(length(min = 1))] items: Vec<Item>) -> u32 {
    items.iter().map(|item| item.count).sum()
}

/// Return the text.
#[mcp_tool]
fn echo(text: String) -> String {
    text
}

/// Make an image of some size.
#[mcp_tool]
fn image(bytes: usize) -> Image {
    Image::new([0, 1, 2, 3].repeat(bytes / 4), "image/png")
}

/// Report progress, step by step.
#[mcp_tool]
fn march(steps: u32, ctx: Context) -> u32 {
    (1..=steps).for_each(|step| ctx.progress(step, steps));
    steps
}

/// Ask one question after another.
#[mcp_tool]
async fn interview(questions: usize, ask: Ask<'_>) -> Result<usize> {
    for n in 0..questions {
        ask.confirm(&format!("step-{n}"), format!("Take step {n}?")).await?;
    }
    Ok(questions)
}

/// Say that a resource has changed.
#[mcp_tool]
fn touch(uri: &str, server: ServerHandle) -> &'static str {
    server.resource_updated(uri);
    "touched"
}

/// One note.
#[mcp_resource("notes://{id}", list = notes)]
fn note(id: &str) -> String {
    format!("note {id}")
}

/// Pages of 100 that never end.
fn notes(cursor: Option<String>) -> Result<Page> {
    let first: usize = cursor.map_or(Ok(0), |cursor| cursor.parse())?;
    let link = |n| ResourceLink::new(format!("notes://{n}"), format!("note {n}"));
    Ok(Page {
        resources: (first..first + 100).map(link).collect(),
        next: Some((first + 100).to_string()),
    })
}

/// Pick a city.
#[mcp_prompt]
fn pick(#[arg(complete = cities)] city: &str) -> String {
    format!("Tell me about {city}.")
}

/// As many candidates as the number that was typed.
fn cities(typed: Partial) -> Result<Vec<String>> {
    let count: usize = typed.parse()?;
    Ok((0..count).map(|n| format!("{count} city {n}")).collect())
}
