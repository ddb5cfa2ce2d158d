//! A constraint is both sent in the schema and enforced.

use std::collections::{BTreeMap, BTreeSet};

use mcp_runtime::prelude::*;
use mcp_runtime::serde_json::json;
use mcp_runtime::tokio;

use crate::host::Host;

#[mcp_type]
#[derive(Debug)]
struct Team {
    #[schemars(length(max = 2), inner(pattern("^[a-z]+$")))]
    members: Vec<String>,
    #[schemars(range(min = 1))]
    rank: Option<i32>,
}

echo_tools! {
    days(#[arg(range(min = 1, max = 7))] Option<u8>);
    byte(#[arg(range(min = -5, max = 1000))] u8);
    exact(#[arg(range(max = 9_007_199_254_740_992_u64))] u64);
    ratio(#[arg(default = 0.3, range(min = 0.1_f32, max = 0.7_f32))] f32);
    name(#[arg(length(min = 1, max = 3))] &str);
    code(#[arg(pattern = "^[A-Z]{2}$")] &str);
    pair(#[arg(length(equal = 2))] Vec<u8>);
    labels(#[arg(length(min = 2))] BTreeMap<String, u8>);
    set(BTreeSet<u8>);
    teams(Vec<Team>);
}

#[tokio::test]
async fn constraints_are_in_the_schema() {
    let host = Host::of(server!("constraints")).await;
    let cases = [
        ("days", json!({"type": "integer", "minimum": 1, "maximum": 7})),
        ("byte", json!({"type": "integer", "minimum": 0, "maximum": 255})),
        ("ratio", json!({"type": "number", "minimum": 0.1, "maximum": 0.7, "default": 0.3})),
        ("name", json!({"type": "string", "minLength": 1, "maxLength": 3})),
        ("code", json!({"type": "string", "pattern": "^[A-Z]{2}$"})),
    ];
    for (tool, schema) in cases {
        assert_eq!(host.schema(tool).await, schema);
    }
    assert_eq!(host.schema("pair").await["maxItems"], 2);
    assert_eq!(host.schema("labels").await["minProperties"], 2);
}

#[tokio::test]
async fn values_at_the_limits_are_accepted() {
    let cases = [
        ("days", "1", "Some(1)"),
        ("days", r#""7""#, "Some(7)"),
        ("days", "null", "None"),
        ("exact", "9007199254740992", "9007199254740992"),
        ("ratio", "0.1", "0.1"),
        ("ratio", "0.7", "0.7"),
        ("name", r#""가\ud83d\ude00\n""#, r#""가😀\n""#),
        ("code", r#""\u0041B""#, r#""AB""#),
        ("pair", "[1,1]", "[1, 1]"),
    ];
    Host::of(server!("constraints")).await.accepts(&cases).await;
}

#[tokio::test]
async fn values_past_the_limits_are_refused() {
    let cases = [
        ("days", "0", "expected an integer from 1 to 7, got 0"),
        ("days", r#""8""#, "from 1 to 7"),
        ("exact", "9007199254740993", "to 9007199254740992"),
        ("ratio", "0.71", "from 0.1 to 0.7"),
        ("name", r#""""#, "of 1 to 3 characters"),
        ("name", r#""four""#, "of 1 to 3 characters"),
        ("code", r#""AB\n""#, "matching ^[A-Z]{2}$"),
        ("pair", r#""[1]""#, "exactly 2 items"),
        ("labels", r#"{"a":1,"a":2}"#, "at least 2 entries"),
        ("set", "[1,2,1.0]", "`v[2]`: repeats an earlier item"),
        ("set", r#"[1,"1"]"#, "`v[1]`: repeats an earlier item"),
        ("teams", r#"[{"members":["a","B"]}]"#, "`v[0].members[1]`"),
        ("teams", r#"[{"members":["a","b","c"]}]"#, "at most 2 items"),
        ("teams", r#"[{"members":[],"rank":0}]"#, "`v[0].rank`"),
        ("teams", r#"[[["B"],0]]"#, "expected an object"),
    ];
    Host::of(server!("constraints")).await.refuses(&cases).await;
}
