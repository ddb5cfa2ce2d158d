//! Arguments are repaired where the meaning is certain, and refused with the reason elsewhere.

use std::collections::BTreeMap;
use std::net::IpAddr;

use mcp_runtime::prelude::*;
use mcp_runtime::serde_json::{Value, json};
use mcp_runtime::tokio;

use crate::host::Host;

#[mcp_type]
#[derive(Debug)]
struct Point {
    x: i32,
}

#[mcp_type]
#[derive(Debug)]
#[serde(rename_all = "lowercase")]
enum Level {
    Low,
    High,
}

#[mcp_type]
#[derive(Debug)]
struct Query {
    #[serde(default, alias = "max")]
    #[schemars(range(max = 50))]
    limit: u8,
    #[serde(default)]
    exact: bool,
    level: Option<Level>,
}

#[mcp_type]
#[derive(Debug)]
struct Peer {
    address: IpAddr,
}

#[mcp_type]
#[derive(Debug)]
struct Chain {
    next: Option<Box<Chain>>,
}

echo_tools! {
    flag(bool);
    text(&str);
    maybe_text(Option<String>);
    maybe(Option<u32>);
    defaulted(#[arg(default = 3)] u32);
    words(Vec<String>);
    gaps(Vec<Option<u8>>);
    point(Point);
    points(BTreeMap<u8, Vec<Point>>);
    pair((u8, String));
    query(Query);
    queries(Vec<Query>);
    peers(Vec<Peer>);
    chain(Chain);
    anything(Value);
}

/// Search.
#[mcp_tool]
fn search(term: &str, limit: Option<u8>, level: Option<Level>) -> String {
    format!("{term} {limit:?} {level:?}")
}

/// Search, whatever else is sent.
#[mcp_tool(allow_unknown)]
fn lenient(v: Query) -> String {
    format!("{v:?}")
}

/// Takes nothing.
#[mcp_tool]
fn nothing() -> &'static str {
    "done"
}

/// Asks for an essay.
#[mcp_prompt]
fn essay(
    words: i32,
    level: Option<Level>,
    #[arg(default = 2)] drafts: u8,
    topic: Option<&str>,
) -> String {
    format!("{words} {level:?} {drafts} {topic:?}")
}

async fn host() -> Host {
    Host::of(server!("repair")).await
}

#[tokio::test]
async fn json_in_a_string_is_parsed_at_any_depth() {
    let cases = [
        ("flag", r#""true""#, "true"),
        ("flag", r#""False""#, "false"),
        ("words", r#""[\"a\"]""#, r#"["a"]"#),
        ("point", r#""{\"x\":1}""#, "Point { x: 1 }"),
        ("point", r#"" {\"x\": \"1\"} ""#, "Point { x: 1 }"),
        ("points", r#"{"7": ["{\"x\":2.0}"]}"#, "{7: [Point { x: 2 }]}"),
        ("gaps", r#"["1", null]"#, "[Some(1), None]"),
        ("pair", r#"["1", "1"]"#, r#"(1, "1")"#),
    ];
    host().await.accepts(&cases).await;
}

#[tokio::test]
async fn text_is_never_reinterpreted() {
    let cases = [
        ("text", r#""12345""#, r#""12345""#),
        ("text", r#""null""#, r#""null""#),
        ("text", r#""[1]""#, r#""[1]""#),
        ("text", r#""a\nb\u00e9""#, r#""a\nbé""#),
        ("maybe_text", r#""null""#, r#"Some("null")"#),
        ("maybe_text", r#""""#, r#"Some("")"#),
        ("anything", r#""[1]""#, r#"String("[1]")"#),
        ("anything", "null", "Null"),
    ];
    host().await.accepts(&cases).await;
}

#[tokio::test]
async fn what_is_uncertain_is_refused() {
    let cases = [
        ("flag", "1", "`v`: expected true or false, got 1"),
        ("flag", r#""yes""#, "expected true or false"),
        ("text", "12345", "expected a string, got 12345"),
        ("text", "null", "expected a string, got null"),
        ("text", r#""\ud800""#, "`v`"),
        ("maybe", r#""""#, "expected an integer"),
        ("words", r#""a""#, "expected an array, each item a string"),
        ("words", r#""[\"a\"""#, "expected an array"),
        ("point", "[1]", "expected an object with `x`, got [1]"),
        ("point", "{}", "`v.x`: missing; expected an integer"),
        ("point", r#"{"x":1,"\u0078":2}"#, "`v.x`: given more than once"),
        ("points", r#"{"one":[]}"#, "`v.one`: the key must match"),
        ("pair", "[1]", "exactly 2 items"),
        (
            "peers",
            "[{\"address\":\"::1\"}, {\"address\":\"x\"}]",
            "`v[1].address`: invalid IP address syntax; expected a string in the format `ip`",
        ),
    ];
    host().await.refuses(&cases).await;
}

#[tokio::test]
async fn null_means_absent() {
    let unset = "Query { limit: 0, exact: false, level: None }";
    let cases = [
        ("maybe", "null", "None"),
        ("defaulted", "null", "3"),
        ("query", r#"{"limit":null}"#, unset),
        ("query", r#"{ "limit" : null , "exact" : null , "level" : null }"#, unset),
        ("query", r#"{"level":null,"limit":null,"exact":null}"#, unset),
    ];
    host().await.accepts(&cases).await;
}

#[tokio::test]
async fn arguments_may_be_missing_when_none_is_required() {
    let host = host().await;
    for params in [json!({"name": "defaulted"}), json!({"name": "defaulted", "arguments": null})] {
        let result = host.0.request("tools/call", params).await.unwrap();
        assert_eq!(result["content"][0]["text"], "3");
    }
}

#[tokio::test]
async fn an_unknown_name_is_refused_with_the_nearest() {
    let host = host().await;
    let error = host.call("search", r#"{"term":"a","limt":1}"#).await.unwrap_err();
    assert!(error.contains("`limt`: unknown argument (did you mean `limit`?)"), "{error}");
    let nested =
        "`v[0].limt`: unknown field (did you mean `limit`?); allowed: `exact`, `level`, `limit`";
    host.refuses(&[("queries", r#"[{"limt":1}]"#, nested)]).await;

    let error = host.0.call("serach", json!({})).await.unwrap_err();
    assert_eq!(error.code, -32602);
    assert!(error.message.contains("search"), "{error:?}");
}

#[tokio::test]
async fn unknown_names_are_ignored_on_request_and_when_there_are_no_parameters() {
    let host = host().await;
    let answer = host.call("lenient", r#"{"v":{"limt":1,"limit":2},"other":1}"#).await;
    assert_eq!(answer.unwrap(), "Query { limit: 2, exact: false, level: None }");
    assert_eq!(host.call("nothing", r#"{"random_string":"x"}"#).await.unwrap(), "done");
}

#[tokio::test]
async fn an_alias_works_and_is_held_to_its_fields_constraints() {
    let host = host().await;
    let query = "Query { limit: 5, exact: true, level: None }";
    let sent = r#"[{"exact":"true","max":5},{"max":"5","exact":true}]"#;
    host.accepts(&[("queries", sent, &format!("[{query}, {query}]"))]).await;
    let cases = [
        ("query", r#"{"max":51}"#, "`v.max`: expected an integer from 0 to 50"),
        ("lenient", r#"{"max":51}"#, "`v.max`: expected an integer from 0 to 50"),
        ("query", r#"{"limit":1,"max":2}"#, "given more than once"),
    ];
    host.refuses(&cases).await;

    let decoys: String = (0..100).map(|index| format!(r#""decoy{index}":0,"#)).collect();
    let answer = host.echo("lenient", &format!(r#"{{{decoys}"max":51}}"#)).await;
    assert!(!answer.is_ok_and(|answer| answer.contains("51")));
}

#[tokio::test]
async fn an_argument_given_twice_is_refused() {
    let error = host().await.call("maybe", r#"{"v":null,"v":2}"#).await.unwrap_err();
    assert!(error.contains("`v`: given more than once"), "{error}");
}

#[tokio::test]
async fn every_problem_is_named_at_once() {
    let error = host().await.call("search", r#"{"limit":300,"level":"top","page":2}"#).await;
    let expected = [
        "Invalid arguments:",
        "`term`: missing; expected a string",
        "`limit`: expected an integer from 0 to 255, got 300",
        r#"`level`: expected one of "low", "high", got "top""#,
        "`page`: unknown argument; allowed: `term`, `limit`, `level`",
    ];
    assert_eq!(error.unwrap_err(), expected.join("\n"));
}

#[tokio::test]
async fn the_message_stays_short_whatever_is_sent() {
    let long = "é".repeat(2_000);
    let sent = json!(vec![json!({ &long: 1, "limit": long }); 500]);
    let error = host().await.echo("queries", &sent.to_string()).await.unwrap_err();
    assert!(error.len() < 8_000 && error.ends_with("and 980 more"), "{error}");
}

#[tokio::test]
async fn a_string_cannot_smuggle_in_deep_nesting() {
    let nested =
        |depth| json!(r#"{"next":"#.repeat(depth) + "null" + &"}".repeat(depth)).to_string();
    let host = host().await;
    assert!(host.echo("chain", &nested(64)).await.is_ok());
    host.refuses(&[("chain", &nested(100_000), "expected an object")]).await;
}

#[tokio::test]
async fn prompt_arguments_are_read_from_text() {
    let host = host().await;
    let cases = [
        (json!({"words": "20", "level": "High", "drafts": "1"}), "20 Some(High) 1 None"),
        (json!({"words": "-1", "level": "", "drafts": "", "topic": ""}), r#"-1 None 2 Some("")"#),
    ];
    for (arguments, expected) in cases {
        let prompt = host.0.prompt("essay", arguments).await.unwrap();
        assert_eq!(prompt["messages"][0]["content"]["text"], expected);
    }
    let error = host.0.prompt("essay", json!({"words": ""})).await.unwrap_err();
    assert_eq!(error.code, -32602);
    assert!(error.message.contains("`words`: expected an integer"), "{error:?}");
}
