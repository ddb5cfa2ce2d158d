//! A span for each request, with the names of OpenTelemetry's conventions for MCP.

use crate::context::Context;
use crate::protocol::{Request, to_map};
use crate::util::excerpt;
use tracing::Span;
use tracing::field::Empty;

pub(super) fn span(
    request: &Request<'_>,
    context: &Context,
    traceparent: Option<&str>,
    with_arguments: bool,
) -> Span {
    let span = tracing::info_span!(
        target: "mcp_runtime::request",
        "mcp.request",
        otel.name = otel_name(request),
        otel.kind = "server",
        mcp.method.name = excerpt(&request.method),
        mcp.protocol.version = context.revision().as_str(),
        jsonrpc.request.id = request.id.trim_matches('"'),
        gen_ai.operation.name = (request.method == "tools/call").then_some("execute_tool"),
        gen_ai.tool.name = text(request, "tools/call", "name"),
        gen_ai.prompt.name = text(request, "prompts/get", "name"),
        mcp.resource.uri = text(request, "resources/read", "uri"),
        traceparent = context.0.origin.meta.as_ref().and_then(|meta| meta.traceparent.as_deref()).or(traceparent).map(excerpt),
        gen_ai.tool.call.arguments = Empty,
        "error.type" = Empty,
    );
    if with_arguments && !span.is_disabled() && request.method == "tools/call" {
        span.record(
            "gen_ai.tool.call.arguments",
            serde_json::Value::Object(to_map(&request.params.arguments)).to_string(),
        );
    }
    span
}

fn text(request: &Request<'_>, method: &str, key: &str) -> Option<String> {
    request
        .params
        .text(key)
        .ok()
        .filter(|_| request.method == method)
        .map(|text| excerpt(&text).to_owned())
}

fn otel_name(request: &Request<'_>) -> String {
    let method = excerpt(&request.method);
    let target =
        text(request, "tools/call", "name").or_else(|| text(request, "prompts/get", "name"));
    target.map_or_else(|| method.to_owned(), |target| format!("{method} {target}"))
}
