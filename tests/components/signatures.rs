//! Whatever Rust allows in a signature, and around it, still works.

use crate::{connect, listed, text};
use mcp_runtime::prelude::*;
use mcp_runtime::serde_json::json;
use mcp_runtime::testing::Answer;
use mcp_runtime::tokio;
use std::borrow::Cow;
use std::path::Path;

#[mcp_type]
struct Point {
    x: i32,
}

#[mcp_tool]
fn lent(
    numbers: &[u8],
    path: &Path,
    point: &Point,
    maybe: Option<&Point>,
    words: Option<&[String]>,
    cow: Cow<'_, str>,
) -> String {
    format!("{numbers:?} {} {} {:?} {words:?} {cow}", path.display(), point.x, maybe.map(|it| it.x))
}

#[mcp_tool]
fn first_word(text: &str) -> Result<&str, &str> {
    text.split_whitespace().next().ok_or(text)
}

#[mcp_tool]
async fn longer<'a>(a: &'a str, b: &'a str) -> &'a str {
    if a.len() > b.len() { a } else { b }
}

#[mcp_tool]
fn words(text: &str) -> Vec<&str> {
    text.split(' ').collect()
}

type Db = State<String>;
type Outcome<T> = std::result::Result<T, String>;
type Rule = State<Box<dyn Fn(&str) -> usize + Send + Sync>>;

#[mcp_tool]
fn aliased(db: &Db, _: Context, _: ServerHandle) -> Outcome<&String> {
    Ok(db)
}

#[mcp_tool]
fn apply(text: &str, rule: Rule, clean: State<for<'a> fn(&'a str) -> &'a str>) -> usize {
    rule(clean(text))
}

#[mcp_tool]
fn r#match(r#type: &str, mut r#in: u8, #[arg(ask = "A {type}? {{{in:>2}}}")] _: Confirm) -> String {
    r#in += 1;
    format!("{type}{in}")
}

#[mcp_tool]
fn query(
    query: u8,
    __input: u8,
    __slot0: u8,
    __value1: u8,
    __p: u8,
    #[arg(default = 6)] __signature: u8,
) -> String {
    format!("{query}{__input}{__slot0}{__value1}{__p}{__signature}")
}

#[mcp_tool]
fn __input(a: u8) -> u8 {
    a
}

#[mcp_tool]
fn conditional(
    #[cfg(not(test))]
    #[arg(default = missing())]
    gone: Missing,
    #[cfg(not(test))]
    #[arg(ask = "Sure?")]
    _sure: Confirm,
    #[cfg(not(test))] kept: bool,
    #[cfg(test)]
    #[arg(default = 2)]
    kept: u8,
    last: u8,
) -> u8 {
    kept * 10 + last
}

#[mcp_tool]
#[cfg(not(test))]
fn left_out() {}

macro_rules! scaled {
    ($($(#[$doc:meta])* $name:ident($parameter:ident: $ty:ty = $default:expr) * $factor:literal;)*) => {$(
        $(#[$doc])*
        #[mcp_tool(title = concat!("Times ", $factor))]
        async fn $name(#[arg(default = $default, range(max = $factor))] $parameter: $ty, unit: Option<&str>) -> String {
            format!("{}{}", $parameter * $factor, unit.unwrap_or_default())
        }
    )*};
}

scaled! {
    /// Twice.
    double(n: u32 = 1) * 2;
    triple(m: i64 = -1) * 3;
}

macro_rules! guarded {
    ($name:ident, $ty:ty) => {
        #[mcp_tool]
        fn $name(what: $ty, #[arg(ask = "Drop {what}?")] _sure: Confirm) -> $ty {
            what
        }
    };
}

guarded!(drop_table, &str);

/// Names that hide the prelude's, and the crate under another name.
mod shadowed {
    #![allow(dead_code, non_snake_case)]

    use mcp_runtime as sdk;

    struct Option;
    struct Result;
    struct Box;
    struct String;
    struct Vec;
    trait Into {}
    trait Default {}
    fn Some() {}
    fn Ok() {}
    mod core {}
    mod std {}

    #[sdk::mcp_type(crate = sdk)]
    #[derive(Clone)]
    pub(super) struct Path {
        hops: u8,
    }

    #[sdk::mcp_tool(crate = "sdk", timeout = "1m")]
    fn hops(path: &Path, #[arg(default)] extra: &[u8], #[arg(default = "km")] unit: &str) -> usize {
        usize::from(path.hops) + extra.len() + unit.len()
    }
}

#[mcp_type]
#[derive(Default, mcp_runtime::serde::Serialize)]
struct AlsoDerived {
    n: u8,
}

#[mcp_type(input)]
#[derive(Default)]
struct Wrapper<T> {
    inner: T,
}

#[mcp_type(output)]
struct Borrowing<'a> {
    name: &'a str,
}

#[mcp_tool]
fn one_way(#[arg(default)] wrapper: Wrapper<AlsoDerived>, name: &str) -> Borrowing<'_> {
    Borrowing { name: &name[wrapper.inner.n.into()..] }
}

fn everything() -> Server {
    let rule: Box<dyn Fn(&str) -> usize + Send + Sync> = Box::new(str::len);
    let clean: fn(&str) -> &str = str::trim;
    server!("signatures").state(clean).state(String::from("pool")).state(rule)
}

#[tokio::test]
async fn each_gets_its_arguments() {
    let client = connect(everything()).await;
    let loans =
        json!({"numbers": [1], "path": "a\\b", "point": {"x": 2}, "words": ["w"], "cow": "\n"});
    for (tool, arguments, expected) in [
        ("lent", loans, "[1] a\\b 2 None Some([\"w\"]) \n"),
        ("first_word", json!({"text": "a\tb"}), "a"),
        ("longer", json!({"a": "a", "b": "bb"}), "bb"),
        ("words", json!({"text": "a b"}), r#"["a","b"]"#),
        ("aliased", json!({}), "pool"),
        ("apply", json!({"text": " four "}), "4"),
        (
            "query",
            json!({"query": 1, "__input": 2, "__slot0": 3, "__value1": 4, "__p": 5}),
            "123456",
        ),
        ("__input", json!({"a": 1}), "1"),
        ("conditional", json!({"last": 3}), "23"),
        ("double", json!({"n": 2, "unit": "m"}), "4m"),
        ("triple", json!({}), "-3"),
        ("hops", json!({"path": {"hops": 3}}), "5"),
        ("one_way", json!({"name": "Ada"}), r#"{"name":"Ada"}"#),
    ] {
        assert_eq!(text(&client, tool, arguments).await, expected, "{tool}");
    }
}

#[tokio::test]
async fn a_question_shows_arguments_by_their_own_names() {
    let client = connect(everything()).await;
    client.answer(Answer::confirm()).answer(Answer::confirm());
    assert_eq!(text(&client, "match", json!({"type": "t", "in": 1})).await, "t2");
    assert_eq!(text(&client, "drop_table", json!({"what": "users"})).await, "users");
    let questions = client.questions();
    assert_eq!(questions[0]["message"], "A t? { 1}");
    assert_eq!(questions[1]["message"], "Drop users?");
}

#[tokio::test]
async fn only_what_is_compiled_is_listed() {
    let client = connect(everything()).await;
    let schema = &listed(&client, "conditional").await["inputSchema"];
    let properties: Vec<_> = schema["properties"].as_object().unwrap().keys().collect();
    assert_eq!(properties, ["kept", "last"]);
    assert_eq!(listed(&client, "aliased").await["inputSchema"]["properties"], json!({}));
    assert!(client.call("left_out", json!({})).await.is_err());
    let double = listed(&client, "double").await;
    assert_eq!((&double["title"], &double["description"]), (&json!("Times 2"), &json!("Twice.")));
}
