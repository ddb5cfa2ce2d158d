//! Any JSON as an argument: a function only ever sees valid values, and those need no repair.
#![no_main]

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use mcp_runtime::prelude::*;
use mcp_runtime::serde_json::{self, value::RawValue};
use mcp_runtime_fuzz::Session;

#[mcp_type]
#[derive(PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
enum Level {
    Low,
    #[serde(alias = "top")]
    High,
}

#[mcp_type]
#[derive(Default)]
#[serde(default)]
struct Item {
    #[schemars(length(max = 3))]
    name: String,
    #[serde(alias = "count")]
    #[schemars(range(max = 9))]
    size: u8,
    wide: u64,
    ratio: f32,
    set: BTreeSet<(u8, Level)>,
    map: BTreeMap<String, bool>,
    node: Option<Box<Node>>,
}

#[mcp_type]
#[serde(tag = "kind")]
enum Node {
    Leaf,
    Pair { pair: (u8, Level) },
    Next { next: Box<Any> },
}

#[mcp_type]
enum Wrapped {
    Items(Vec<Item>),
}

#[mcp_type]
#[serde(untagged)]
enum Any {
    Level(Level),
    Number(i64),
    List(Vec<Any>),
    Node(Node),
    Wrapped(Wrapped),
}

/// Echo.
#[mcp_tool]
async fn strict(v: Any) -> String {
    serde_json::to_string(&v).unwrap()
}

/// Echo, checking the constraints.
#[mcp_tool(allow_unknown)]
async fn lenient(v: Item) -> String {
    assert!(v.name.chars().count() <= 3 && v.size <= 9 && v.ratio.is_finite());
    serde_json::to_string(&v).unwrap()
}

static SESSION: LazyLock<Session> = LazyLock::new(|| Session::of(server!("fuzz")));

fn echo(tool: &str, value: &RawValue) -> Option<String> {
    let call = SESSION.client.call(tool, BTreeMap::from([("v", value)]));
    let result = SESSION.runtime.block_on(call).ok()?;
    (!result.is_error()).then(|| result.text())
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(value) = serde_json::from_str(text) else {
        return;
    };
    for tool in ["strict", "lenient"] {
        if let Some(received) = echo(tool, value) {
            let again = echo(tool, serde_json::from_str(&received).unwrap());
            assert_eq!(again, Some(received));
        }
    }
});
