//! The server's own log, and the span of each request.

use super::*;
use mcp_runtime::serde_json;

const TRACEPARENT: &str = "00-0123456789abcdef0123456789abcdef-0123456789abcdef-01";

fn log_of(command: &mut Command, tool: &str) -> String {
    let mut server = Process::spawn(command);
    server.call(tool, json!({}));
    let (_, rest, stderr) = server.finish();
    assert_eq!(rest, [] as [Value; 0]);
    stderr
}

#[test]
fn rust_log_filters_the_log() {
    for (filter, expected) in [
        (None, [false, true, true]),
        (Some(""), [false, true, true]),
        (Some("warn"), [false, false, true]),
        (Some("off"), [false, false, false]),
        (Some("warn,stdio_fixture=debug"), [true, true, true]),
        (Some("a=b=c"), [false, true, true]),
    ] {
        let log = log_of(command(&[]).envs(filter.map(|filter| ("RUST_LOG", filter))), "log");
        assert_eq!(
            ["a detail", "a fact", "a worry"].map(|line| log.contains(line)),
            expected,
            "{filter:?}: {log}"
        );
        assert_eq!(log.contains("RUST_LOG is ignored"), filter == Some("a=b=c"));
        assert!(!log.contains('\u{1b}'), "hosts show the log as plain text");
    }
}

#[test]
fn a_users_own_subscriber_is_left_in_place() {
    let log = log_of(command(&[("OWN_SUBSCRIBER", 1)]).env("RUST_LOG", "off"), "log");
    assert!(log.contains(r#"event {"message":"a detail"}"#), "{log}");
    assert_eq!(log.matches("a worry").count(), 1);
}

#[test]
fn a_functions_events_are_inside_the_span_on_every_thread() {
    for (tool, event) in
        [("log", "a fact"), ("bridge", "in the bridge"), ("bridge_timed", "in the bridge")]
    {
        let log = log_of(command(&[]).env("RUST_LOG", "info"), tool);
        let line = log.lines().find(|line| line.contains(event)).unwrap();
        assert!(line.contains(&format!("gen_ai.tool.name=\"{tool}\"")), "{line}");
    }
}

fn span_of(settings: &[(&str, usize)], method: &str, params: Value) -> Value {
    let mut server = Process::spawn(command(settings).env("FIXTURE_OWN_SUBSCRIBER", "1"));
    server.send(request("a", method, params));
    let log = server.finish().2;
    let spans: Vec<_> = log.lines().filter_map(|line| line.strip_prefix("span ")).collect();
    assert_eq!(spans.len(), 1, "{log}");
    serde_json::from_str(spans[0]).unwrap()
}

#[test]
fn a_span_has_opentelemetrys_names_and_no_arguments_unless_asked() {
    let mut params =
        json!({"name": "echo", "arguments": {"text": "private"}, "_meta": stateless()});
    params["_meta"]["traceparent"] = TRACEPARENT.into();
    let mut expected = json!({
        "otel.name": "tools/call echo",
        "otel.kind": "server",
        "mcp.method.name": "tools/call",
        "mcp.protocol.version": "2026-07-28",
        "jsonrpc.request.id": "a",
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "echo",
        "traceparent": TRACEPARENT,
    });
    assert_eq!(span_of(&[], "tools/call", params.clone()), expected);
    expected["gen_ai.tool.call.arguments"] = r#"{"text":"private"}"#.into();
    assert_eq!(span_of(&[("TRACE_ARGUMENTS", 1)], "tools/call", params), expected);
}

#[test]
fn a_span_names_its_prompt_or_resource() {
    let span = span_of(&[], "prompts/get", json!({"name": "greet"}));
    assert_eq!([&span["otel.name"], &span["gen_ai.prompt.name"]], ["prompts/get greet", "greet"]);
    for method in ["resources/read", "resources/subscribe", "resources/unsubscribe"] {
        let span = span_of(&[], method, json!({"uri": "a://b"}));
        assert_eq!([&span["otel.name"], &span["mcp.resource.uri"]], [method, "a://b"]);
    }
}

#[test]
fn a_span_tells_the_servers_errors_from_the_clients_mistakes() {
    let ending = |settings, tool| {
        let span = span_of(settings, "tools/call", json!({"name": tool}));
        json!([span["rpc.response.status_code"], span["error.type"], span["otel.status_code"]])
    };
    assert_eq!(ending(&[], "wait_briefly"), json!([null, "tool_error", "ERROR"]));
    assert_eq!(ending(&[], "unknown"), json!(["-32602", null, null]));
    assert_eq!(ending(&[("CALLS", 0)], "release"), json!(["503", "503", "ERROR"]));
}
