//! Each of serde's ways of tagging an enum, and flattening.

use std::collections::BTreeMap;

use mcp_runtime::prelude::*;
use mcp_runtime::tokio;

use crate::host::Host;

#[mcp_type]
#[derive(Debug)]
#[serde(rename_all = "lowercase")]
enum Level {
    /// Not urgent.
    Low,
    #[serde(alias = "urgent")]
    High,
}

#[mcp_type]
#[derive(Debug)]
enum Unit {
    #[serde(rename = "mb")]
    Millibit,
    #[serde(rename = "MB")]
    Megabyte,
}

#[mcp_type]
#[derive(Debug)]
enum External {
    Stop,
    Move { steps: u8 },
}

#[mcp_type]
#[derive(Debug)]
#[serde(tag = "do", rename_all = "lowercase")]
enum Internal {
    Stop,
    Move {
        #[schemars(range(max = 9))]
        steps: u8,
    },
}

#[mcp_type]
#[derive(Debug)]
#[serde(tag = "do", content = "with")]
enum Adjacent {
    Say(String),
    Wait(u8),
}

#[mcp_type]
#[derive(Debug)]
#[serde(untagged)]
enum Id {
    Number(u32),
    Name(String),
}

#[mcp_type]
#[derive(Debug)]
#[serde(untagged)]
enum Ambiguous {
    Leaf(u8),
    Left { inner: Box<Ambiguous>, left: bool },
    Right { inner: Box<Ambiguous>, right: bool },
}

#[mcp_type]
#[derive(Debug)]
struct Order {
    robot: u8,
    #[serde(flatten)]
    action: Internal,
}

#[mcp_type]
#[derive(Debug)]
struct Scores {
    name: String,
    #[serde(flatten)]
    rest: BTreeMap<String, u8>,
}

#[mcp_type]
#[derive(Debug)]
struct Page {
    #[serde(alias = "max")]
    #[schemars(range(max = 50))]
    limit: Option<u8>,
    #[serde(flatten)]
    rest: BTreeMap<String, u8>,
}

#[mcp_type]
#[derive(Debug)]
#[serde(untagged)]
enum Place {
    Number(u8),
    Page(Page),
}

#[mcp_type]
#[derive(Debug)]
struct Folder {
    #[schemars(length(max = 1_000_000))]
    note: Option<String>,
    #[serde(flatten)]
    children: BTreeMap<String, Folder>,
}

#[mcp_type]
#[derive(Debug)]
enum Not {
    Not,
}

#[mcp_type]
#[derive(Debug)]
enum Neg {
    Neg,
}

#[mcp_type]
#[derive(Debug)]
#[serde(untagged)]
enum Marked {
    Leaf { value: u8 },
    Not { inner: Box<Marked>, op: Not },
    Neg { inner: Box<Marked>, op: Neg },
}

#[mcp_type]
#[derive(Debug)]
#[serde(tag = "op")]
enum Tagged {
    Leaf { value: u8 },
    Not { inner: Box<Tagged> },
    Neg { inner: Box<Tagged> },
}

echo_tools! {
    pages(Vec<Page>);
    place(Place);
    folder(Folder);
    marked(Marked);
    tagged(Tagged);
    level(Level);
    unit(Unit);
    external(External);
    internal(Internal);
    adjacent(Adjacent);
    id(Id);
    ambiguous(Ambiguous);
    order(Order);
    scores(Scores);
}

#[tokio::test]
async fn a_value_in_the_wrong_case_is_repaired_when_one_matches() {
    let host = Host::of(server!("enums")).await;
    let repaired = [
        ("level", r#""High""#, "High"),
        ("level", r#""LOW""#, "Low"),
        ("level", r#""urgent""#, "High"),
        ("unit", r#""mb""#, "Millibit"),
        ("unit", r#""MB""#, "Megabyte"),
    ];
    host.accepts(&repaired).await;
    let refused = [
        ("unit", r#""Mb""#, r#"expected one of "mb", "MB", got "Mb""#),
        ("level", r#""top""#, "expected one of"),
        ("level", r#"{"low":null}"#, "expected one of"),
    ];
    host.refuses(&refused).await;
}

#[tokio::test]
async fn repairs_follow_the_variant() {
    let cases = [
        ("external", r#""stop""#, "Stop"),
        ("external", r#""{\"Move\":{\"steps\":\"2\"}}""#, "Move { steps: 2 }"),
        ("internal", r#"{"steps":2.0,"do":"Move"}"#, "Move { steps: 2 }"),
        ("adjacent", r#"{"with":"5","do":"Say"}"#, r#"Say("5")"#),
        ("adjacent", r#"{"with":"5","do":"Wait"}"#, "Wait(5)"),
        ("id", r#""5""#, r#"Name("5")"#),
        ("id", "5.0", "Number(5)"),
        ("ambiguous", r#"{"inner":"1","right":"true"}"#, "Right { inner: Leaf(1), right: true }"),
        (
            "order",
            r#"{"robot":"1","do":"move","steps":"2"}"#,
            "Order { robot: 1, action: Move { steps: 2 } }",
        ),
        ("scores", r#"{"name":"1","a":"1"}"#, r#"Scores { name: "1", rest: {"a": 1} }"#),
    ];
    Host::of(server!("enums")).await.accepts(&cases).await;
}

#[tokio::test]
async fn errors_are_about_the_variant_that_was_meant() {
    let cases = [
        (
            "external",
            r#"{"Move":{"step":1}}"#,
            "`v.Move.step`: unknown field (did you mean `steps`?)",
        ),
        ("external", r#"{"Jump":1}"#, r#"expected "Stop", or an object with `Move`"#),
        ("internal", r#"{"do":"move","steps":10}"#, "`v.steps`: expected an integer from 0 to 9"),
        ("internal", r#"{"do":"stop","steps":1}"#, "`v.steps`: unknown field"),
        (
            "internal",
            r#"{"do":"jump"}"#,
            r#"an object with "do": "stop", or an object with "do": "move""#,
        ),
        ("internal", r#"["move",10]"#, "expected an object"),
        ("id", "true", "expected an integer of at least 0, or a string"),
        ("order", r#"{"do":"move","steps":10}"#, "`v.robot`: missing"),
        ("order", r#"{"robot":1,"do":"stop","robt":1}"#, "`v.robt`: unknown field"),
        ("scores", r#"{"name":"a","b":256}"#, "`v.b`"),
    ];
    Host::of(server!("enums")).await.refuses(&cases).await;
}

#[tokio::test]
async fn untagged_variants_that_share_a_recursive_field_cannot_hang_the_server() {
    let nested = |depth, leaf, side| {
        r#"{"inner":"#.repeat(depth) + leaf + &format!(r#","{side}":true}}"#).repeat(depth)
    };
    let host = Host::of(server!("enums")).await;
    assert!(host.echo("ambiguous", &nested(100, "1", "left")).await.is_ok());
    assert!(host.echo("ambiguous", &nested(10, "1", "right")).await.is_ok());
    for leaf in ["1", "null"] {
        host.refuses(&[("ambiguous", &nested(100, leaf, "right"), "nested too deeply")]).await;
    }
}

#[tokio::test]
async fn a_field_that_tells_untagged_variants_apart_too_late_cannot_hang_the_server() {
    let last = |depth, leaf, op| {
        r#"{"inner":"#.repeat(depth) + leaf + &format!(r#","op":"{op}"}}"#).repeat(depth)
    };
    let leaf = r#"{"value":1}"#;
    let first = r#"{"op":"Neg","inner":"#.repeat(100) + leaf + &"}".repeat(100);
    let host = Host::of(server!("enums")).await;
    for (tool, quick) in [
        ("marked", first),
        ("marked", last(100, leaf, "Not")),
        ("marked", last(10, leaf, "Neg")),
        ("tagged", last(100, r#"{"value":1,"op":"Leaf"}"#, "Neg")),
    ] {
        assert_eq!(host.echo(tool, &quick).await.err(), None, "{quick}");
    }
    let in_a_string = format!("{:?}", last(60, leaf, "Neg"));
    for slow in [last(100, leaf, "Neg"), last(100, leaf, "neg"), in_a_string] {
        host.refuses(&[("marked", &slow, "nested too deeply")]).await;
    }
}

#[tokio::test]
async fn an_alias_beside_a_flattened_map_cannot_escape_its_constraints() {
    let host = Host::of(server!("enums")).await;
    let page = r#"[Page { limit: Some(5), rest: {"a": 1, "b": 51} }]"#;
    host.accepts(&[("pages", r#"[{"a":"1" , "limit":5,"b":51 }]"#, page)]).await;

    let decoys: String = (0..100).map(|index| format!(r#"{{"decoy{index}":0}},"#)).collect();
    let cases = [
        ("pages", r#"[{"max":51}]"#, "write `limit`"),
        ("pages", r#"["{\"max\":\"51\"}"]"#, "write `limit`"),
        ("pages", &format!(r#"[{decoys}{{"a":1,"max":51}}]"#), "write `limit`"),
        ("place", r#"{"max":51}"#, "another name for a field"),
    ];
    host.refuses(&cases).await;
}

#[tokio::test]
async fn looking_for_aliases_in_nested_maps_takes_bounded_memory() {
    let nested = |bytes| {
        r#"{"a":"#.repeat(50) + &format!(r#"{{"note":"{}"}}"#, "x".repeat(bytes)) + &"}".repeat(50)
    };
    let host = Host::of(server!("enums")).await;
    assert_eq!(host.echo("folder", &nested(1_000)).await.err(), None);
    host.refuses(&[("folder", &nested(100_000), "nested too deeply")]).await;
}
