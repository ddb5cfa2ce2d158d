//! Fixed and templated resources.

use crate::{connect, connect_on, names, text};
use mcp_runtime::prelude::*;
use mcp_runtime::serde_json::{Value, json};
use mcp_runtime::{Revision, tokio};
use std::path::Path;

/// Served both ways.
#[mcp_tool]
#[mcp_resource("app://motto{?times}")]
fn motto(#[arg(default = 1, range(max = 3))] times: usize) -> String {
    "Go!".repeat(times)
}

/// The settings.
#[mcp_resource("app://settings", name = "Settings file", title = "Settings", ttl = "5m")]
async fn settings() -> Vec<u32> {
    vec![1]
}

#[mcp_resource("app://bytes")]
fn bytes() -> &'static [u8; 2] {
    &[1, 2]
}

#[mcp_resource("app://logo")]
fn logo() -> Result<Image> {
    Ok(Image::png([1, 2]))
}

#[mcp_resource("app://both")]
fn both() -> Vec<ResourceContents> {
    vec![ResourceContents::text("app://a", "a"), ResourceContents::text("app://b", "b")]
}

#[mcp_type(output)]
struct User {
    id: u32,
}

async fn user_pages(after: Option<String>, count: State<u32>) -> Result<Page, String> {
    let id = after.map_or(1, |last| last.parse::<u32>().unwrap() + 1);
    let resources = vec![ResourceLink::new(format!("users://{id}"), format!("user {id}"))];
    Ok(Page { resources, next: (id < *count).then(|| id.to_string()) })
}

fn user_ids(typed: Partial, count: State<u32>) -> Vec<String> {
    typed.among((1..=*count).map(|id| id.to_string()))
}

#[mcp_resource("users://{userId}", list = user_pages)]
fn user(
    #[arg(rename = "userId", complete = user_ids)] id: u32,
    count: State<u32>,
) -> Result<Option<User>> {
    Ok((id <= *count).then_some(User { id }))
}

#[mcp_resource("users://me")]
fn me() -> &'static str {
    "you"
}

#[mcp_resource("files://{+path}{?line,mode}")]
fn file(path: &Path, line: Option<u32>, #[arg(default = "r")] mode: &str) -> String {
    format!("{} {line:?} {mode}", path.display())
}

#[mcp_resource("raw://{+path}")]
fn raw(#[arg(unchecked_path)] path: &str) -> Result<&str> {
    if path == "gone" { Err(Error::not_found()) } else { Ok(path) }
}

fn library() -> Server {
    server!("resources").state(2_u32)
}

#[tokio::test]
async fn the_return_type_gives_the_format() {
    let client = connect(library()).await;
    for (uri, mime_type, key, body) in [
        ("app://motto?times=2", "text/plain", "text", "Go!Go!"),
        ("app://settings", "application/json", "text", "[1]"),
        ("app://bytes", "application/octet-stream", "blob", "AQI="),
        ("app://logo", "image/png", "blob", "AQI="),
        ("users://2", "application/json", "text", r#"{"id":2}"#),
        ("users://me", "text/plain", "text", "you"),
        ("files://a/b%20c", "text/plain", "text", "a/b c None r"),
        ("files://a?mode=w&line=3", "text/plain", "text", "a Some(3) w"),
        ("raw://../up", "text/plain", "text", "../up"),
    ] {
        let contents = json!([{"uri": uri, "mimeType": mime_type, key: body}]);
        assert_eq!(client.read(uri).await.unwrap()["contents"], contents);
    }
    assert_eq!(client.read("app://both").await.unwrap()["contents"][1]["uri"], "app://b");
}

#[tokio::test]
async fn what_is_missing_has_the_revision_s_code() {
    for revision in Revision::ALL {
        let client = connect_on(revision, library()).await;
        let code = if revision == Revision::V2026_07_28 { -32602 } else { -32002 };
        for uri in ["users://3", "raw://gone", "other://x", "files://a/%2E%2E/b", "files:///etc"] {
            assert_eq!(client.read(uri).await.unwrap_err().code, code, "{uri}");
        }
        for uri in ["users://two", "app://motto?times=4"] {
            assert_eq!(client.read(uri).await.unwrap_err().code, -32602, "{uri}");
        }
    }
}

#[tokio::test]
async fn the_list_has_fixed_resources_and_every_page_of_a_template() {
    let client = connect(library()).await;
    let resources = client.resources().await.unwrap();
    assert_eq!(
        names(&resources),
        ["both", "bytes", "logo", "Settings file", "me", "user 1", "user 2"]
    );
    let settings = json!({
        "uri": "app://settings", "name": "Settings file", "title": "Settings",
        "description": "The settings.", "mimeType": "application/json",
    });
    assert_eq!(resources[3], settings);
    let templates = client.templates().await.unwrap();
    assert_eq!(names(&templates), ["motto", "file", "raw", "user"]);
    assert_eq!(templates[1]["uriTemplate"], "files://{+path}{?line,mode}");
}

#[tokio::test]
async fn ttl_goes_to_the_revision_that_has_it() {
    for (revision, ttl) in
        [(Revision::V2025_11_25, Value::Null), (Revision::V2026_07_28, json!(300_000))]
    {
        let client = connect_on(revision, library()).await;
        assert_eq!(client.read("app://settings").await.unwrap()["ttlMs"], ttl);
    }
}

#[tokio::test]
async fn a_variable_is_completed_under_its_client_name() {
    let params = json!({
        "ref": {"type": "ref/resource", "uri": "users://{userId}"},
        "argument": {"name": "userId", "value": ""},
    });
    let answer = connect(library()).await.request("completion/complete", params).await;
    assert_eq!(answer.unwrap()["completion"]["values"], json!(["1", "2"]));
}

#[tokio::test]
async fn one_function_is_a_tool_and_a_resource() {
    for server in [Server::new("both").resource(motto).tool(motto), library().tool(motto)] {
        let client = connect(server).await;
        assert_eq!(text(&client, "motto", json!({})).await, "Go!");
        assert!(client.read("app://motto").await.is_ok());
    }
}
