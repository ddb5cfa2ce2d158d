//! An output schema describes what is serialised, in the form that each revision allows.

use mcp_runtime::prelude::*;
use mcp_runtime::serde_json::value::RawValue;
use mcp_runtime::serde_json::{Value, json};
use mcp_runtime::testing::Client;
use mcp_runtime::{Revision, tokio};

use crate::host::Host;

#[mcp_type]
struct Reading {
    #[serde(rename(serialize = "celsius"))]
    value: f32,
    station: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
}

#[mcp_type]
#[serde(tag = "state")]
enum Job {
    Waiting,
    Done { scores: Vec<Option<f64>> },
}

/// A reading of `a / b`.
#[mcp_tool]
fn reading(a: f32, b: f32) -> Reading {
    Reading { value: a / b, station: None, notes: Vec::new() }
}

/// A job that scored `a / b`.
#[mcp_tool]
fn job(a: f64, b: f64) -> Job {
    Job::Done { scores: vec![None, Some(a / b)] }
}

/// A list.
#[mcp_tool]
fn flags() -> Vec<bool> {
    vec![true]
}

/// Always fails.
#[mcp_tool]
fn broken() -> Result<Reading> {
    Err(Error::new("no signal"))
}

#[mcp_type(output)]
struct Printed(#[schemars(with = "Value")] Box<RawValue>);

/// JSON as another program printed it.
#[mcp_tool]
fn printed() -> Printed {
    Printed(RawValue::from_string("[\r\n  \"a\\nb\"\n]".into()).unwrap())
}

async fn host(revision: Revision) -> Host {
    Host(Client::builder(server!("output")).revision(revision).connect().await.unwrap())
}

#[tokio::test]
async fn data_that_is_not_an_object_is_wrapped_where_the_revision_needs_it() {
    let list = json!({"type": "array", "items": {"type": "boolean"}});
    let wrapped = json!({"type": "object", "properties": {"result": list}, "required": ["result"]});
    let cases = [
        (Revision::V2024_11_05, Value::Null, Value::Null),
        (Revision::V2025_03_26, Value::Null, Value::Null),
        (Revision::V2025_06_18, wrapped.clone(), json!({"result": [true]})),
        (Revision::V2025_11_25, wrapped, json!({"result": [true]})),
        (Revision::V2026_07_28, list, json!([true])),
    ];
    for (revision, schema, value) in cases {
        let host = host(revision).await;
        assert_eq!(host.tool("flags").await["outputSchema"], schema, "{revision:?}");
        let result = host.0.request("tools/call", json!({"name": "flags"})).await.unwrap();
        assert_eq!(result["structuredContent"], value, "{revision:?}");
        assert!(result["content"][0]["text"].as_str().unwrap().contains("[true]"));
    }
}

#[tokio::test]
async fn the_schema_describes_what_is_serialised() {
    let host = host(Revision::V2025_11_25).await;
    let expected = json!({
        "type": "object",
        "properties": {
            "celsius": {"type": "number"},
            "station": {"type": ["string", "null"]},
            "notes": {"type": "array", "items": {"type": "string"}},
        },
        "required": ["celsius", "station"],
    });
    assert_eq!(host.tool("reading").await["outputSchema"], expected);
    assert_eq!(
        host.call("reading", r#"{"a":1,"b":2}"#).await.unwrap(),
        r#"{"celsius":0.5,"station":null}"#
    );
}

#[tokio::test]
async fn an_enum_of_objects_is_not_wrapped() {
    let schema = host(Revision::V2025_11_25).await.tool("job").await["outputSchema"].take();
    assert_eq!(schema["type"], "object");
    assert_eq!(schema["anyOf"][0]["properties"]["state"]["enum"], json!(["Waiting"]));
}

#[tokio::test]
async fn failures_and_numbers_that_are_not_finite_are_errors_without_data() {
    let host = host(Revision::V2026_07_28).await;
    let cases = [("broken", 0), ("reading", 0), ("reading", 1), ("job", 0), ("job", -1)];
    for (tool, a) in cases {
        let params = json!({"name": tool, "arguments": {"a": a, "b": 0}});
        let result = host.0.request("tools/call", params).await.unwrap();
        assert_eq!(
            (&result["isError"], result.get("structuredContent")),
            (&json!(true), None),
            "{tool}"
        );
    }
}

#[tokio::test]
async fn raw_json_is_sent_on_one_line() {
    let text = host(Revision::V2026_07_28).await.call("printed", "{}").await.unwrap();
    assert_eq!(text, r#"[  "a\nb"]"#);
}
