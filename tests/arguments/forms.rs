//! A struct as a form: what the user is shown, and how the answer is read.

use std::net::Ipv4Addr;

use mcp_runtime::prelude::*;
use mcp_runtime::serde_json::{Value, json};
use mcp_runtime::testing::Answer;
use mcp_runtime::tokio;

use crate::host::Host;

#[mcp_type]
#[derive(Debug)]
#[serde(rename_all = "lowercase")]
enum Meal {
    Fish,
    Vegan,
}

#[mcp_type]
#[derive(Debug)]
struct Seat {
    /// Such as 12A.
    #[schemars(length(max = 3), pattern("^[0-9]+[A-F]$"))]
    place: String,
    bags: Option<u8>,
    gateway: Option<Ipv4Addr>,
    #[serde(default)]
    meals: Vec<Meal>,
}

#[mcp_type]
struct Party {
    seats: Vec<Seat>,
}

/// Books a seat.
#[mcp_tool(expose_errors)]
async fn book(ask: Ask<'_>) -> Result<String> {
    let seat: Seat = ask.form("seat", "Which seat?").await?;
    Ok(format!("{} {:?} {:?}", seat.place, seat.bags, seat.meals))
}

/// Asks for more than a form can hold.
#[mcp_tool(expose_errors)]
async fn book_party(ask: Ask<'_>) -> Result<usize> {
    let party: Party = ask.form("party", "Which seats?").await?;
    Ok(party.seats.len())
}

async fn book_with(answer: Value) -> (Result<String, String>, Value) {
    let host = Host::of(server!("forms")).await;
    host.0.answer(Answer::accept(answer));
    (host.call("book", "{}").await, host.0.questions().remove(0))
}

#[tokio::test]
async fn a_form_has_only_the_keywords_that_the_protocol_allows() {
    let (_, question) = book_with(json!({"place": "1A"})).await;
    let expected = json!({
        "type": "object",
        "properties": {
            "place": {"type": "string", "maxLength": 3, "description": "Such as 12A."},
            "bags": {"type": "integer", "minimum": 0, "maximum": 255},
            "gateway": {"type": "string"},
            "meals": {"type": "array", "items": {"type": "string", "enum": ["fish", "vegan"]}, "default": []},
        },
        "required": ["place"],
    });
    assert_eq!(question["requestedSchema"], expected);
}

#[tokio::test]
async fn an_answer_is_repaired() {
    let (booked, _) =
        book_with(json!({"place": "1A", "bags": "2", "meals": ["Vegan"], "other": 1})).await;
    assert_eq!(booked.unwrap(), "1A Some(2) [Vegan]");
    let (booked, _) = book_with(json!({"place": "1A", "bags": ""})).await;
    assert_eq!(booked.unwrap(), "1A None []");
}

#[tokio::test]
async fn a_constraint_that_the_form_could_not_show_is_enforced() {
    let host = Host::of(server!("forms")).await;
    host.0.answer(Answer::accept(json!({"place": "A1"})));
    let error = host.0.call("book", json!({})).await.unwrap_err();
    assert!(error.message.contains("`place`: expected a string"), "{error:?}");
}

#[tokio::test]
async fn a_type_that_is_not_flat_is_refused_by_field() {
    let error = Host::of(server!("forms")).await.call("book_party", "{}").await.unwrap_err();
    assert!(error.contains("field `seats` must be"), "{error}");
}
