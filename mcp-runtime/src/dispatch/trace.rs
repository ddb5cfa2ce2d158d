//! A span for each request, with the names of OpenTelemetry's conventions for MCP.

use super::answer::Answer;
use crate::context::Context;
use crate::protocol::{Request, code, to_map};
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
        // The handshake has yet to settle it.
        mcp.protocol.version = (request.method != "initialize").then(|| context.revision().as_str()),
        jsonrpc.request.id = request.id.trim_matches('"'),
        gen_ai.operation.name = (request.method == "tools/call").then_some("execute_tool"),
        gen_ai.tool.name = text(request, "tools/call", "name"),
        gen_ai.prompt.name = text(request, "prompts/get", "name"),
        mcp.resource.uri = text(request, "resources/", "uri"),
        traceparent = context.0.origin.meta.as_ref().and_then(|meta| meta.traceparent.as_deref()).or(traceparent).map(excerpt),
        gen_ai.tool.call.arguments = Empty,
        rpc.response.status_code = Empty,
        "error.type" = Empty,
        otel.status_code = Empty,
    );
    if with_arguments && !span.is_disabled() && request.method == "tools/call" {
        span.record(
            "gen_ai.tool.call.arguments",
            serde_json::Value::Object(to_map(&request.params.arguments)).to_string(),
        );
    }
    span
}

/// The conventions do not count a client's own mistake as the server's error.
pub(super) fn record_failure(span: &Span, answer: &Answer) {
    let kind = match answer {
        Answer::ToolError(_) => "tool_error".to_owned(),
        Answer::Error(error) => {
            let status = error.code.to_string();
            span.record("rpc.response.status_code", &status);
            match error.code {
                code::INVALID_REQUEST
                | code::METHOD_NOT_FOUND
                | code::INVALID_PARAMS
                | code::RESOURCE_NOT_FOUND => return,
                _ => status,
            }
        }
        _ => return,
    };
    span.record("error.type", kind);
    span.record("otel.status_code", "ERROR");
}

fn text(request: &Request<'_>, methods: &str, key: &str) -> Option<String> {
    request
        .params
        .text(key)
        .ok()
        .filter(|_| request.method.starts_with(methods))
        .map(|text| excerpt(&text).to_owned())
}

fn otel_name(request: &Request<'_>) -> String {
    let method = excerpt(&request.method);
    let target =
        text(request, "tools/call", "name").or_else(|| text(request, "prompts/get", "name"));
    target.map_or_else(|| method.to_owned(), |target| format!("{method} {target}"))
}
