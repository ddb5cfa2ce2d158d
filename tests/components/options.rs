//! The options of `#[mcp_tool]` and `#[arg]`.

use crate::{connect, connect_on, listed, names, refusal, text};
use mcp_runtime::prelude::*;
use mcp_runtime::serde_json::json;
use mcp_runtime::testing::{Answer, Client};
use mcp_runtime::{Caller, Capability, Revision, tokio};

#[mcp_tool(name = "all-hints", title = "All", icon = "https://example.com/i.png", ui = "ui://view")]
fn shown() {}

#[mcp_tool(title = "Hinted", read_only, destructive = false, idempotent = true, open_world = false)]
fn hinted() {}

#[mcp_resource("ui://view")]
fn view() -> &'static str {
    "<p>"
}

const NAME: &str = "from-constant";
const CODE: &str = "^[A-Z]{2}$";
const LIMIT: usize = 2;

#[mcp_tool(name = NAME, description = concat!("Two ", "parts."))]
fn constants(#[arg(pattern = CODE, length(equal = LIMIT), default = "CA")] code: &str) -> &str {
    code
}

#[mcp_tool(timeout = "20ms")]
async fn endless() {
    std::future::pending().await
}

#[mcp_tool(allow_unknown)]
fn lenient(a: u8) -> u8 {
    a
}

#[mcp_tool(scopes("notes:read", "notes:write"))]
fn guarded() {}

#[mcp_tool(task)]
fn may_be_task() -> &'static str {
    "done"
}

#[mcp_tool(task = "required")]
fn must_be_task() -> &'static str {
    "done"
}

#[mcp_tool]
fn defaults(
    #[arg(default)] flag: bool,
    #[arg(default = "a")] owned: String,
    #[arg(default = NAME)] lent: &str,
    #[arg(default = &[1, 2])] list: &[u8],
    #[arg(default = -1.5)] negative: f32,
    #[arg(default = 3)] optional: Option<u8>,
    #[arg(default = "b")] optional_text: Option<&str>,
) -> String {
    format!("{flag} {owned} {lent} {list:?} {negative} {optional:?} {optional_text:?}")
}

#[mcp_tool]
fn bounded(
    #[arg(rename = "maxBytes", range(min = -5_000_000_000, max = 5_000_000_000))] bytes: i64,
    #[arg(range(min = 0, max = 0.5))] share: Option<f64>,
    #[arg(header)] region: Option<&str>,
    #[arg(header = "Tenant-Id")] tenant: Option<u32>,
) -> String {
    format!("{bytes} {share:?} {region:?} {tenant:?}")
}

#[mcp_type]
#[derive(Debug)]
struct Seat {
    row: u8,
}

#[mcp_tool]
async fn reserve(
    #[arg(ask = "Where on {flight}?")] seat: &Seat,
    #[arg(ask = "{seat:?}, one of {LIMIT}?")] _: Confirm,
    flight: &str,
) -> String {
    format!("{flight}/{}", seat.row)
}

#[tokio::test]
async fn each_revision_gets_the_fields_that_it_defines() {
    use Revision::*;
    for revision in Revision::ALL {
        let client = connect_on(revision, server!("options")).await;
        let mut hints = json!({"readOnlyHint": true, "destructiveHint": false, "idempotentHint": true, "openWorldHint": false});
        if revision == V2025_03_26 {
            hints["title"] = json!("Hinted");
        }
        let hinted = listed(&client, "hinted").await;
        assert_eq!(hinted.get("annotations"), (revision >= V2025_03_26).then_some(&hints));
        let shown = listed(&client, "all-hints").await;
        let (app, icons) = (
            json!({"ui": {"resourceUri": "ui://view"}}),
            json!([{"src": "https://example.com/i.png"}]),
        );
        assert_eq!(shown.get("title"), (revision >= V2025_06_18).then_some(&json!("All")));
        assert_eq!(shown.get("_meta"), (revision >= V2025_06_18).then_some(&app));
        assert_eq!(shown.get("icons"), (revision >= V2025_11_25).then_some(&icons));
    }
}

#[tokio::test]
async fn constants_and_macros_stand_for_text() {
    let client = connect(server!("options")).await;
    assert_eq!(listed(&client, NAME).await["description"], "Two parts.");
    assert_eq!(text(&client, NAME, json!({})).await, "CA");
    refusal(&client, NAME, json!({"code": "ca"})).await;
}

#[tokio::test]
async fn a_call_past_its_timeout_fails() {
    let client = connect(server!("options")).await;
    let message = refusal(&client, "endless", json!({})).await;
    assert!(message.contains("20ms"), "{message}");
}

#[tokio::test]
async fn unknown_arguments_need_leave() {
    let client = connect(server!("options")).await;
    assert_eq!(text(&client, "lenient", json!({"a": 1, "b": 2})).await, "1");
    refusal(&client, "defaults", json!({"b": 2})).await;
}

#[tokio::test]
async fn a_caller_needs_every_scope() {
    for (scopes, is_admitted) in
        [(&["notes:read"][..], false), (&["notes:read", "notes:write"], true)]
    {
        let caller = Caller::new("ada").with_scopes(scopes.iter().copied());
        let client = Client::builder(server!("options")).caller(caller).connect().await.unwrap();
        assert_eq!(names(&client.tools().await.unwrap()).contains(&"guarded"), is_admitted);
        assert_eq!(client.call("guarded", json!({})).await.is_ok(), is_admitted);
    }
}

#[tokio::test]
async fn a_task_is_optional_unless_required() {
    let plain = connect(server!("options")).await;
    assert_eq!(text(&plain, "may_be_task", json!({})).await, "done");
    assert_eq!(plain.call("must_be_task", json!({})).await.unwrap_err().code, -32021);
    let able = Client::builder(server!("options")).with(Capability::Tasks).connect().await.unwrap();
    for name in ["may_be_task", "must_be_task"] {
        let first = able.request_once("tools/call", json!({"name": name})).await.unwrap();
        assert_eq!(first["resultType"], "task");
        assert_eq!(text(&able, name, json!({})).await, "done");
    }
}

#[tokio::test]
async fn defaults_are_shown_and_used() {
    let client = connect(server!("options")).await;
    let used = r#"false a from-constant [1, 2] -1.5 Some(3) Some("b")"#;
    assert_eq!(text(&client, "defaults", json!({"flag": null})).await, used);
    let schema = &listed(&client, "defaults").await["inputSchema"];
    assert_eq!(schema["properties"]["list"]["default"], json!([1, 2]));
    assert_eq!(schema.get("required"), None);
}

#[tokio::test]
async fn arguments_are_renamed_bounded_and_mirrored() {
    let client = connect(server!("options")).await;
    let given = json!({"maxBytes": 5_000_000_000_i64, "share": 0.5});
    assert_eq!(text(&client, "bounded", given).await, "5000000000 Some(0.5) None None");
    refusal(&client, "bounded", json!({"maxBytes": 5_000_000_001_i64})).await;
    refusal(&client, "bounded", json!({"maxBytes": 0, "share": 0.6})).await;
    refusal(&client, "bounded", json!({"bytes": 0})).await;
    let properties = &listed(&client, "bounded").await["inputSchema"]["properties"];
    assert_eq!(properties["region"]["x-mcp-header"], "region");
    assert_eq!(properties["tenant"]["x-mcp-header"], "Tenant-Id");
}

#[tokio::test]
async fn a_question_can_show_an_earlier_answer() {
    for revision in [Revision::V2025_06_18, Revision::LATEST] {
        let client = connect_on(revision, server!("options")).await;
        client.answer(Answer::accept(json!({"row": 4}))).answer(Answer::confirm());
        assert_eq!(text(&client, "reserve", json!({"flight": "KE1"})).await, "KE1/4");
        let questions = client.questions();
        assert_eq!(questions[0]["message"], "Where on KE1?");
        assert_eq!(questions[1]["message"], "Seat { row: 4 }, one of 2?");
    }
}
