//! `check`, from a test and from the command line.

use mcp_runtime::prelude::*;
use mcp_runtime::serde_json::{Value, json};
use mcp_runtime::testing::{Report, check};
use mcp_runtime::{Tool, tokio};

use crate::home::{FIXTURE, Home, Run, assert_has};

#[mcp_type]
struct Tree {
    children: Vec<Tree>,
}

/// Count the branches.
#[mcp_tool]
fn branches(tree: Tree) -> usize {
    tree.children.len()
}

fn tool(name: &str, schema: Value) -> Tool {
    Tool::new(name.to_owned(), schema, |_: Value, _: Context| async { Ok("") })
        .description("Do it.")
}

fn taking(parameter: Value) -> Value {
    json!({"type": "object", "properties": {"x": parameter}})
}

#[track_caller]
fn assert_one_problem(report: &Report, expected: &str) {
    assert!(!report.is_ok());
    assert_eq!(report.problems().len(), 1, "{report}");
    assert_has(&report.problems()[0], expected);
}

#[tokio::test]
async fn each_form_that_some_host_refuses_is_named_with_its_place() {
    let text = json!({"type": "string"});
    for (schema, expected) in [
        (json!({"type": "object"}), "`properties`"),
        (json!({"type": "object", "properties": {}, "oneOf": [text]}), "`oneOf` at the root"),
        (json!({"type": "object", "properties": {}, "$schema": "x"}), "the schema has `$schema`"),
        (
            json!({"type": "object", "properties": {}, "additionalProperties": false}),
            "additionalProperties",
        ),
        (json!({"type": "object", "properties": {}, "required": ["y"]}), "does not define"),
        (taking(json!(true)), "`x` has no `type`"),
        (taking(json!({"type": ["string", "null"]})), "`x` has a list"),
        (taking(json!({"anyOf": [text, {"type": "null"}]})), "`x` allows null"),
        (taking(json!({"type": "string", "default": null})), "`x` allows null"),
        (taking(json!({"type": "array"})), "no `items`"),
        (taking(json!({"oneOf": [{"const": "a"}, {"const": "b"}]})), "use `enum`"),
        (
            taking(
                json!({"type": "array", "items": taking(json!({"type": "integer", "format": "uint32"}))}),
            ),
            "`x[].x` has a `format`",
        ),
    ] {
        assert_one_problem(&check(Server::new("s").tool(tool("t", schema))).await, expected);
    }
    let keywords_as_names =
        json!({"type": "object", "properties": {"$ref": text, "nullable": text}});
    let report = check(Server::new("s").tool(tool("t", keywords_as_names))).await;
    assert!(report.is_ok(), "{report}");
}

#[tokio::test]
async fn a_recursive_type_is_a_problem() {
    let report = check(Server::new("s").tool(branches)).await;
    assert_has(&report.problems()[0], "tool `branches`: `tree");
    assert_has(&report.problems()[0], "recursive");
}

#[tokio::test]
async fn a_name_is_measured_with_the_hosts_prefix() {
    let named = |length| {
        Server::new("weather").tool(tool(&"n".repeat(length), taking(json!({"type": "string"}))))
    };
    assert!(check(named(50)).await.is_ok());
    assert_one_problem(&check(named(51)).await, "65 characters");
}

#[tokio::test]
async fn long_text_is_advised_against_and_costs_tokens() {
    let long = tool("t", taking(json!({"type": "string"}))).description("word ".repeat(800));
    let report = check(Server::new("s").instructions("x".repeat(2049)).tool(long)).await;
    assert!(report.is_ok());
    assert_eq!(
        report.advice(),
        [
            "instructions: 2049 bytes of text, of which Claude Code keeps 2048",
            "tool `t`: 4000 bytes of text, of which Claude Code keeps 2048",
            "tool `t`: no description of `x`",
        ]
    );
    assert!((1000..1030).contains(&report.tokens()), "{report}");
}

#[tokio::test]
async fn too_many_tools_or_a_server_that_cannot_start_is_a_problem() {
    let add =
        |server: Server, name: String| server.tool(tool(&name, taking(json!({"type": "string"}))));
    let crowded = (0..=100).map(|number| format!("t{number}")).fold(Server::new("s"), add);
    assert_one_problem(&check(crowded).await, "more than 100 tools");
    let clashing = ["twin", "twin"].map(String::from).into_iter().fold(Server::new("s"), add);
    assert_one_problem(&check(clashing).await, "twin");
}

#[test]
fn the_command_fails_only_for_problems() {
    let home = Home::new();
    let said = home.run(&["check"]).ok();
    assert_has(&said, "advice: tool `add`: no description of `by`");
    assert_has(&said, "0 problems. The list of 11 tools costs about ");
    let faulty = Run::of(home.command(FIXTURE, &["check"]).env("FIXTURE_FAULTY", "1"));
    assert_eq!(faulty.code, Some(1));
    assert_has(&faulty.stdout, "problem: tool `bare`: no description");
}
