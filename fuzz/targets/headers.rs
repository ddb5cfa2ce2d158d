//! Any HTTP request, with `|` between its lines: it never gets a 5xx, and a tool runs only for the
//! right token, host and origin, and on the values that the headers gave.
#![no_main]

use base64::prelude::{BASE64_STANDARD, Engine};
use http::{HeaderMap, Request};
use mcp_runtime::prelude::*;
use mcp_runtime::serde_json::{self, value::RawValue};
use mcp_runtime::{Auth, HttpService};
use mcp_runtime_fuzz::{block_on, send, session};
use regex_lite::Regex;
use std::sync::{LazyLock, Mutex};

const TOKEN: &str = "0123456789abcdef0123456789abcdef";
const META: &str = r#""io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}"#;

struct Run {
    is_stateless: bool,
    region: Option<String>,
    shard: Option<i64>,
    urgent: Option<bool>,
}

static RUNS: Mutex<Vec<Run>> = Mutex::new(Vec::new());

/// Record the arguments.
#[mcp_tool]
async fn route(
    #[arg(header)] region: Option<String>,
    #[arg(header)] shard: Option<i64>,
    #[arg(header)] urgent: Option<bool>,
    ctx: Context,
) {
    ctx.progress(1, 2);
    let version = ctx.meta().remove("io.modelcontextprotocol/protocolVersion");
    let is_stateless = version.is_some_and(|it| it == "2026-07-28");
    RUNS.lock().unwrap().push(Run { is_stateless, region, shard, urgent });
}

static SERVICE: LazyLock<HttpService> = LazyLock::new(|| {
    let server = server!("fuzz").auth(Auth::token(TOKEN));
    let server = server.allow_host("mcp.test").allow_origin("https://app.test");
    block_on(server.into_http_service()).unwrap()
});

static HOST: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"(localhost|mcp\.test|\[?(127[.\d]+|[0:.]+1)\]?)(:\d*)?";
    Regex::new(&format!(r"(?i)^((https?://)?{name}|https://app\.test)$")).unwrap()
});

fn parse(text: &str) -> Option<Request<String>> {
    let mut text = text.replace("$META", META).replace("$TOKEN", TOKEN);
    if text.contains("$SESSION") {
        text = text.replace("$SESSION", &session(&SERVICE, TOKEN, "fuzz"));
    }
    let mut lines = text.split('|');
    let ((method, uri), body) = (lines.next()?.split_once(' ')?, lines.next_back()?);
    let headers = lines.filter_map(|line| line.split_once(':'));
    let request = Request::builder().method(method).uri(uri);
    let request = headers.fold(request, |request, (name, value)| request.header(name, value));
    request.body(body.into()).ok()
}

/// What a gateway would read.
fn mirrored(headers: &HeaderMap, name: &str) -> Option<String> {
    assert!(headers.get_all(name).iter().count() <= 1);
    let value = headers.get(name)?.to_str().unwrap().trim();
    Some(match value.strip_prefix("=?base64?").and_then(|it| it.strip_suffix("?=")) {
        Some(encoded) => String::from_utf8(BASE64_STANDARD.decode(encoded).unwrap()).unwrap(),
        None => value.into(),
    })
}

fn check(run: Run, headers: &HeaderMap) {
    let credentials = headers["authorization"].to_str().unwrap();
    assert_eq!(credentials.split_whitespace().nth(1), Some(TOKEN));
    for value in ["host", "origin"].into_iter().filter_map(|name| headers.get(name)?.to_str().ok())
    {
        assert!(HOST.is_match(value.trim()), "{value}");
    }
    if run.is_stateless {
        let sent = |name| mirrored(headers, name);
        assert_eq!(sent("mcp-protocol-version").unwrap(), "2026-07-28");
        assert_eq!(sent("mcp-method").unwrap(), "tools/call");
        assert_eq!(sent("mcp-name").unwrap(), "route");
        assert_eq!(sent("mcp-param-region"), run.region);
        let shard = sent("mcp-param-shard").map(|it| it.trim().parse::<f64>().unwrap());
        assert_eq!(shard, run.shard.map(|it| it as f64));
        let urgent = sent("mcp-param-urgent").map(|it| it.trim().to_lowercase());
        assert_eq!(urgent, run.urgent.map(|it| it.to_string()));
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some(request) = parse(text) else { return };
    let headers = request.headers().clone();
    let (head, body) = send(&SERVICE, request).into_parts();
    assert!(!head.status.is_server_error(), "{body}");
    let messages = match head.headers.get("content-type") {
        Some(kind) if kind == "application/json" => vec![&*body],
        _ if body.contains("event: endpoint") => vec![],
        _ => body.lines().filter_map(|line| line.strip_prefix("data: ")).collect(),
    };
    for message in messages {
        serde_json::from_str::<&RawValue>(message).expect(&body);
    }
    // A stream that was dropped may have left its call to run.
    block_on(mcp_runtime::tokio::task::yield_now());
    RUNS.lock().unwrap().drain(..).for_each(|run| check(run, &headers));
});
