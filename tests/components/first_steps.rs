//! A server with one of everything, as a newcomer writes it.

use crate::{connect, connect_on, listed, refusal, text};
use mcp_runtime::prelude::*;
use mcp_runtime::serde_json::json;
use mcp_runtime::testing::Answer;
use mcp_runtime::{Revision, tokio};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

/// Count the words in a text.
#[mcp_tool]
fn count_words(text: &str) -> usize {
    text.split_whitespace().count()
}

#[mcp_type]
#[serde(rename_all = "lowercase")]
enum Units {
    Metric,
    Imperial,
}

#[mcp_type]
struct Outlook {
    city: String,
    #[schemars(length(max = 7))]
    highs: Vec<f32>,
}

struct Api(f32);

/// Daily highs for a city.
#[mcp_tool(title = "Outlook", read_only, timeout = "20s")]
async fn outlook(
    /// City name, such as London.
    #[arg(length(min = 1, max = 80))]
    city: &str,
    #[arg(default = 3, range(min = 1, max = 7))] days: u8,
    #[arg(default = Units::Metric)] units: Units,
    region: Option<&str>,
    api: State<Api>,
    ctx: Context,
) -> Result<Outlook> {
    ctx.progress(1, 1);
    let high = match units {
        Units::Metric => api.0,
        Units::Imperial => api.0 * 1.8 + 32.0,
    };
    let city = region.map_or(city.into(), |region| format!("{city}, {region}"));
    Ok(Outlook { city, highs: vec![high; days.into()] })
}

type Notes = Mutex<Vec<String>>;

/// One note.
#[mcp_resource("notes://{id}", mime_type = "text/markdown")]
fn note(id: u32, notes: State<Notes>) -> Option<String> {
    notes.lock().unwrap().get(id as usize).cloned()
}

/// Ask for a weather report.
#[mcp_prompt(name = "weather-report")]
fn weather_report(city: &str) -> String {
    format!("Report on {city}.")
}

#[mcp_tool(destructive)]
fn delete(
    path: &str,
    #[arg(ask = "Delete {path}?")] _sure: Confirm,
    notes: State<Notes>,
) -> Result<()> {
    notes.lock().unwrap().retain(|note| note != path);
    Ok(())
}

#[mcp_type]
struct Trip {
    to: String,
}

#[mcp_type]
struct Seat {
    row: u8,
}

static QUOTES: AtomicU32 = AtomicU32::new(0);

async fn fetch_quote(trip: &Trip) -> Result<usize> {
    QUOTES.fetch_add(1, Ordering::Relaxed);
    Ok(trip.to.len())
}

#[mcp_tool]
async fn book(trip: Trip, ask: Ask<'_>) -> Result<String> {
    let quote = ask.once("quote", fetch_quote(&trip)).await?;
    let seat: Seat = ask.form("seat", format!("Which seat, at {quote}?")).await?;
    Ok(format!("Row {} to {}.", seat.row, trip.to))
}

fn weather() -> Server {
    let notes = Notes::new(vec!["# Milk".into()]);
    server!("weather").instructions("Be brief.").state(Api(10.0)).state(notes)
}

#[test]
fn an_annotated_function_stays_an_ordinary_one() {
    assert_eq!(count_words("a b"), 2);
    assert_eq!(note(0, State::new(Notes::default())), None);
}

#[tokio::test]
async fn every_revision_is_served() {
    for revision in Revision::ALL {
        let client = connect_on(revision, weather()).await;
        let greeting = client.server_info();
        assert_eq!(greeting["serverInfo"]["version"], env!("CARGO_PKG_VERSION"));
        assert_eq!(greeting["instructions"], "Be brief.");
        assert_eq!(text(&client, "count_words", json!({"text": "a\nb \"c\""})).await, "3");
        let note = json!([{"uri": "notes://0", "mimeType": "text/markdown", "text": "# Milk"}]);
        assert_eq!(client.read("notes://0").await.unwrap()["contents"], note);
        let prompt = client.prompt("weather-report", json!({"city": "Oslo"})).await.unwrap();
        assert_eq!(prompt["messages"][0]["content"]["text"], "Report on Oslo.");
    }
}

#[tokio::test]
async fn the_schema_holds_only_what_the_client_sends() {
    let client = connect(weather()).await;
    let properties = json!({
        "city": {"type": "string", "minLength": 1, "maxLength": 80, "description": "City name, such as London."},
        "days": {"type": "integer", "minimum": 1, "maximum": 7, "default": 3},
        "units": {"type": "string", "enum": ["metric", "imperial"], "default": "metric"},
        "region": {"type": "string"},
    });
    let schema = json!({"type": "object", "properties": properties, "required": ["city"]});
    assert_eq!(listed(&client, "outlook").await["inputSchema"], schema);
}

#[tokio::test]
async fn defaults_apply_and_constraints_hold() {
    let client = connect(weather()).await;
    let usual = client.call("outlook", json!({"city": "Oslo"})).await.unwrap();
    assert_eq!(*usual.structured(), json!({"city": "Oslo", "highs": [10.0, 10.0, 10.0]}));
    assert_eq!(client.progress().len(), 1);
    let all = json!({"city": "Paris", "days": 1, "units": "imperial", "region": "Texas"});
    assert_eq!(text(&client, "outlook", all).await, r#"{"city":"Paris, Texas","highs":[50.0]}"#);
    let problems = refusal(&client, "outlook", json!({"city": "", "days": 8})).await;
    assert!(problems.contains("`city`") && problems.contains("`days`"), "{problems}");
}

#[tokio::test]
async fn only_a_yes_lets_the_body_run() {
    for revision in Revision::ALL {
        let client = connect_on(revision, weather()).await;
        client.answer(Answer::decline()).answer(Answer::confirm());
        refusal(&client, "delete", json!({"path": "# Milk"})).await;
        assert!(client.read("notes://0").await.is_ok());
        client.call("delete", json!({"path": "# Milk"})).await.unwrap();
        let can_be_asked = revision >= Revision::V2025_06_18;
        assert_eq!(client.read("notes://0").await.is_err(), can_be_asked);
        let shown = client.questions().pop().map(|it| it["message"].clone());
        assert_eq!(shown, can_be_asked.then(|| json!("Delete # Milk?")));
    }
}

#[tokio::test]
async fn a_body_asks_in_its_middle() {
    let client = connect(weather()).await;
    client.answer(Answer::accept(json!({"row": 7})));
    assert_eq!(text(&client, "book", json!({"trip": {"to": "Rome"}})).await, "Row 7 to Rome.");
    assert_eq!(client.questions()[0]["message"], "Which seat, at 4?");
    assert_eq!(QUOTES.load(Ordering::Relaxed), 1);
}
