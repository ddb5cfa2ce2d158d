//! The least that could answer the workloads: read a message, parse it, write the answer. It has
//! one thread, checks nothing, and is not an MCP server.

use std::borrow::Cow;
use std::io::{BufRead, BufReader, Write};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use serde::{Deserialize, Serialize};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Deserialize)]
struct Request<'a> {
    id: Option<u64>,
    method: &'a str,
    #[serde(borrow, default)]
    params: Params<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Params<'a> {
    name: &'a str,
    #[serde(borrow)]
    arguments: Arguments<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments<'a> {
    a: i64,
    b: i64,
    #[serde(borrow)]
    text: Cow<'a, str>,
    count: u32,
    ms: u64,
}

#[derive(Serialize)]
struct Row {
    index: u32,
    name: String,
    score: f64,
    active: bool,
}

static TOOLS: LazyLock<String> = LazyLock::new(|| {
    const FILLER: &str = concat!(
        r#""description":"Search one collection of records.","inputSchema":{"type":"object","#,
        r#""properties":{"query":{"type":"string","description":"What to look for."},"#,
        r#""limit":{"type":"integer","minimum":0,"description":"The most results to return."},"#,
        r#""exact":{"type":"boolean","description":"Whether to match whole words only."}},"#,
        r#""required":["query","limit","exact"]}"#,
    );
    let names = ["add", "echo", "rows", "sleep"].map(String::from);
    let fillers = (0..100).map(|n| format!("filler_{n:02}"));
    let tool = |name| format!(r#"{{"name":"{name}",{FILLER}}}"#);
    let tools: Vec<_> = names.into_iter().chain(fillers).map(tool).collect();
    format!(r#""tools":[{}]"#, tools.join(","))
});

fn write_text(out: &mut Vec<u8>, text: &str) -> Result {
    out.extend(br#""content":[{"type":"text","text":"#);
    serde_json::to_writer(&mut *out, text)?;
    out.extend(b"}]");
    Ok(())
}

fn write_rows(out: &mut Vec<u8>, count: u32) -> Result {
    let row = |index| Row {
        index,
        name: format!("row {index}"),
        score: f64::from(index) + 0.5,
        active: index % 2 == 0,
    };
    let rows: Vec<_> = (0..count).map(row).collect();
    let table = format!(r#"{{"rows":{}}}"#, serde_json::to_string(&rows)?);
    write_text(out, &table)?;
    Ok(write!(out, r#","structuredContent":{table}"#)?)
}

/// Appends the answer to `out`, and returns how many milliseconds to hold it back.
fn answer(message: &[u8], out: &mut Vec<u8>) -> Result<u64> {
    let Request { id, method, params } = serde_json::from_slice(message)?;
    let Some(id) = id else { return Ok(0) };
    let arguments = params.arguments;
    write!(out, r#"{{"jsonrpc":"2.0","id":{id},"result":{{"#)?;
    match (method, params.name) {
        ("initialize", _) => out.extend(br#""protocolVersion":"2025-11-25""#),
        ("tools/list", _) => out.extend(TOOLS.as_bytes()),
        (_, "add") => write_text(out, &(arguments.a + arguments.b).to_string())?,
        (_, "echo") => write_text(out, &arguments.text)?,
        (_, "rows") => write_rows(out, arguments.count)?,
        (_, "sleep") => write_text(out, "awake")?,
        _ => return Err("not part of any workload".into()),
    }
    out.extend(b"}}\n");
    Ok(arguments.ms)
}

fn serve_stdio() -> Result {
    let mut input = BufReader::with_capacity(1 << 16, std::io::stdin());
    let (mut line, mut out) = (Vec::new(), Vec::new());
    let mut timer = None;
    while input.read_until(b'\n', &mut line)? > 0 {
        let start = out.len();
        let ms = answer(&line, &mut out)?;
        if ms > 0 {
            let due = Instant::now() + Duration::from_millis(ms);
            let timer = timer.get_or_insert_with(start_timer);
            timer.send((due, out.split_off(start)))?;
        }
        line.clear();
        if input.buffer().is_empty() {
            std::io::stdout().write_all(&out)?;
            out.clear();
        }
    }
    Ok(())
}

/// Every sleep of a workload is as long as the others, so a queue is timer enough.
fn start_timer() -> std::sync::mpsc::Sender<(Instant, Vec<u8>)> {
    let (sender, sleepers) = std::sync::mpsc::channel::<(Instant, Vec<u8>)>();
    std::thread::spawn(move || {
        sleepers.iter().try_for_each(|(due, answer)| {
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
            std::io::stdout().write_all(&answer)
        })
    });
    sender
}

async fn respond(request: hyper::Request<Incoming>) -> Result<hyper::Response<Full<Bytes>>> {
    let mut out = Vec::with_capacity(128);
    answer(&request.collect().await?.to_bytes(), &mut out)?;
    let response = hyper::Response::builder()
        .status(if out.is_empty() { 202 } else { 200 })
        .header("content-type", "application/json");
    Ok(response.body(out.into())?)
}

#[tokio::main(flavor = "current_thread")]
async fn serve_http(port: u16) -> Result {
    let listener = tokio::net::TcpListener::bind(("127.0.0.1", port)).await?;
    loop {
        let (socket, _) = listener.accept().await?;
        socket.set_nodelay(true)?;
        let service = hyper::service::service_fn(respond);
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(socket), service));
    }
}

/// Usage: `server-floor [--http PORT]`.
fn main() -> Result {
    match std::env::args().nth(2) {
        Some(port) => serve_http(port.parse()?),
        None => serve_stdio(),
    }
}
