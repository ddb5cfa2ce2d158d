//! Prompts, and the completion of their arguments.

use crate::{connect, connect_on};
use mcp_runtime::prelude::*;
use mcp_runtime::serde_json::json;
use mcp_runtime::{Revision, tokio};

#[mcp_type]
#[derive(Debug)]
#[serde(rename_all = "lowercase")]
enum Pace {
    Slow,
    Steady,
    Fast,
}

async fn cities(typed: Partial) -> std::io::Result<Vec<String>> {
    let is_near = typed.argument("days") == Some("1");
    Ok(typed.among(if is_near { ["Leeds", "York"] } else { ["Lima", "London"] }))
}

/// Plan a trip.
#[mcp_prompt(title = "Trip")]
fn trip(
    /// Where to.
    #[arg(complete = cities)]
    city: &str,
    #[arg(default = 3, range(min = 1))] days: i32,
    pace: Option<Pace>,
) -> String {
    format!("{city} {days} {pace:?}")
}

#[mcp_prompt]
async fn listen() -> Result<Vec<Message>> {
    Ok(vec![Message::user(Audio::wav([1])), Message::assistant("A click.")])
}

#[mcp_prompt]
fn opening() -> Message {
    Message::assistant("Hello.")
}

#[tokio::test]
async fn arguments_are_listed_and_read_from_text() {
    let client = connect(server!("prompts")).await;
    let arguments = json!([
        {"name": "city", "description": "Where to.", "required": true},
        {"name": "days", "required": false},
        {"name": "pace", "required": false},
    ]);
    let entry = json!({"name": "trip", "title": "Trip", "description": "Plan a trip.", "arguments": arguments});
    assert_eq!(client.prompts().await.unwrap()[2], entry);
    for (arguments, text) in [
        (json!({"city": "12", "days": "20", "pace": "fast"}), "12 20 Some(Fast)"),
        (json!({"city": "", "days": "", "pace": ""}), " 3 None"),
    ] {
        let messages = json!([{"role": "user", "content": {"type": "text", "text": text}}]);
        assert_eq!(client.prompt("trip", arguments).await.unwrap()["messages"], messages);
    }
    for arguments in [json!({}), json!({"city": "Oslo", "days": "0"})] {
        assert_eq!(client.prompt("trip", arguments).await.unwrap_err().code, -32602);
    }
}

#[tokio::test]
async fn messages_keep_their_roles_and_fit_the_revision() {
    for (revision, sound) in [(Revision::V2024_11_05, "resource"), (Revision::LATEST, "audio")] {
        let client = connect_on(revision, server!("prompts")).await;
        let messages = &client.prompt("listen", json!({})).await.unwrap()["messages"];
        assert_eq!(messages[0]["content"]["type"], sound);
        assert_eq!(messages[1]["role"], "assistant");
        let opening = client.prompt("opening", json!({})).await.unwrap();
        assert_eq!(opening["messages"][0]["role"], "assistant");
    }
}

#[tokio::test]
async fn completion_comes_from_a_function_or_an_enum() {
    let client = connect(server!("prompts")).await;
    for (name, typed, days, values) in [
        ("city", "l", "9", json!(["Lima", "London"])),
        ("city", "l", "1", json!(["Leeds"])),
        ("pace", "s", "1", json!(["slow", "steady"])),
        ("days", "", "", json!([])),
    ] {
        let params = json!({
            "ref": {"type": "ref/prompt", "name": "trip"},
            "argument": {"name": name, "value": typed},
            "context": {"arguments": {"days": days}},
        });
        let answer = client.request("completion/complete", params).await.unwrap();
        assert_eq!(answer["completion"]["values"], values);
    }
}
