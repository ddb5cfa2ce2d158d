//! What each return type of a tool becomes, on each revision.

use crate::{connect_on, listed, refusal};
use mcp_runtime::Revision::{self, *};
use mcp_runtime::prelude::*;
use mcp_runtime::serde_json::{Value, json};
use mcp_runtime::{Output, tokio};
use std::borrow::Cow;
use std::collections::BTreeMap;

#[mcp_type]
struct Reading {
    value: f64,
    note: Option<String>,
}

fn reading(value: f64) -> Reading {
    Reading { value, note: None }
}

macro_rules! tools {
    ($($name:ident: $ty:ty = $value:expr;)*) => {$(
        #[mcp_tool]
        fn $name() -> $ty {
            $value
        }
    )*};
}

tools! {
    owned: String = "a\n\"b\"".into();
    lent: &'static str = "b";
    cow: Cow<'static, str> = "c".into();
    huge: u128 = u128::MAX;
    negative: Result<i8> = Ok(-1);
    float: f32 = 0.1;
    truth: bool = true;
    output: Output = "d".into();
    unit: Result<()> = Ok(());
    image: Image = Image::png([1, 2]);
    images: Vec<Image> = vec![Image::png([1, 2]); 2];
    audio: Audio = Audio::wav([1, 2]);
    link: ResourceLink = ResourceLink::new("notes://1", "Milk");
    mixed: Vec<Content> = vec!["a".into(), ResourceContents::text("notes://1", "b").into()];
    object: Result<Reading, String> = Ok(reading(1.5));
    map: BTreeMap<&'static str, u8> = [("a", 1)].into();
    list: Vec<u8> = vec![1, 2];
    absent: Option<String> = None;
    any: Value = json!({"a": 1});
    presented: Presented<Vec<u8>> = Presented::new("Two.", vec![1, 2]);
    nan: f64 = f64::NAN;
    infinite_inside: Vec<Reading> = vec![reading(f64::INFINITY)];
    odd_keys: BTreeMap<(u8, u8), u8> = [((1, 2), 3)].into();
}

#[mcp_tool]
async fn nothing() {}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

#[tokio::test]
async fn content_has_no_schema_and_is_downgraded_for_old_clients() {
    let png = json!({"type": "image", "mimeType": "image/png", "data": "AQI="});
    let embedded = |resource| json!({"type": "resource", "resource": resource});
    for revision in Revision::ALL {
        let client = connect_on(revision, server!("returns")).await;
        let wav = match revision {
            V2024_11_05 => embedded(
                json!({"uri": "attachment:audio", "mimeType": "audio/wav", "blob": "AQI="}),
            ),
            _ => json!({"type": "audio", "mimeType": "audio/wav", "data": "AQI="}),
        };
        let link = match revision {
            V2024_11_05 | V2025_03_26 => text("Milk: notes://1"),
            _ => json!({"type": "resource_link", "uri": "notes://1", "name": "Milk"}),
        };
        let note = embedded(json!({"uri": "notes://1", "mimeType": "text/plain", "text": "b"}));
        for (tool, blocks) in [
            ("owned", vec![text("a\n\"b\"")]),
            ("lent", vec![text("b")]),
            ("cow", vec![text("c")]),
            ("huge", vec![text(&u128::MAX.to_string())]),
            ("negative", vec![text("-1")]),
            ("float", vec![text("0.1")]),
            ("truth", vec![text("true")]),
            ("output", vec![text("d")]),
            ("unit", vec![]),
            ("nothing", vec![]),
            ("image", vec![png.clone()]),
            ("images", vec![png.clone(); 2]),
            ("audio", vec![wav]),
            ("link", vec![link]),
            ("mixed", vec![text("a"), note]),
        ] {
            let result = client.call(tool, json!({})).await.unwrap();
            assert_eq!(result.json()["content"], json!(blocks), "{tool} on {revision:?}");
            assert!(!result.is_error() && result.json().get("structuredContent").is_none());
            assert_eq!(listed(&client, tool).await.get("outputSchema"), None);
        }
    }
}

#[tokio::test]
async fn data_is_text_then_wrapped_then_itself() {
    for revision in Revision::ALL {
        let client = connect_on(revision, server!("returns")).await;
        for (tool, value, is_always_object) in [
            ("object", json!({"value": 1.5, "note": null}), true),
            ("map", json!({"a": 1}), true),
            ("list", json!([1, 2]), false),
            ("absent", Value::Null, false),
            ("any", json!({"a": 1}), false),
        ] {
            let is_wrapped = !is_always_object && matches!(revision, V2025_06_18 | V2025_11_25);
            let value = if is_wrapped { json!({"result": value}) } else { value };
            let (result, entry) =
                (client.call(tool, json!({})).await.unwrap(), listed(&client, tool).await);
            let is_structured = revision >= V2025_06_18;
            assert_eq!(result.text().parse::<Value>().unwrap(), value, "{tool} on {revision:?}");
            assert_eq!(result.json().get("structuredContent"), is_structured.then_some(&value));
            assert_eq!(entry.get("outputSchema").is_some(), is_structured);
            assert_eq!(entry["outputSchema"]["required"] == json!(["result"]), is_wrapped);
        }
    }
}

#[tokio::test]
async fn presented_data_has_the_author_s_text() {
    for (revision, data) in [
        (V2025_03_26, Value::Null),
        (V2025_11_25, json!({"result": [1, 2]})),
        (V2026_07_28, json!([1, 2])),
    ] {
        let client = connect_on(revision, server!("returns")).await;
        let result = client.call("presented", json!({})).await.unwrap();
        assert_eq!((&*result.text(), result.structured()), ("Two.", &data));
    }
}

#[tokio::test]
async fn what_json_cannot_hold_is_an_error() {
    for revision in Revision::ALL {
        let client = connect_on(revision, server!("returns")).await;
        for tool in ["nan", "infinite_inside", "odd_keys"] {
            assert!(refusal(&client, tool, json!({})).await.contains("cannot be sent as JSON"));
        }
    }
}
