//! The peer at its best: a router built once, `stdio_pipes()`, stateless HTTP with JSON answers,
//! TCP_NODELAY, and hyper with no framework in front.

use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::handler::server::wrapper::{Json, Parameters};
use rmcp::schemars::{self, JsonSchema};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ServerHandler, ServiceExt, tool, tool_handler, tool_router};
use serde::{Deserialize, Serialize};
use tokio::runtime::Builder;

include!("../../fillers.rs");

type Outcome = Result<(), Box<dyn std::error::Error + Send + Sync>>;

/// Copied for each HTTP request, so it holds only a reference.
#[derive(Clone, Copy)]
struct Bench {
    router: &'static ToolRouter<Bench>,
}

#[derive(Deserialize, JsonSchema)]
struct AddArgs {
    a: i64,
    b: i64,
}

#[derive(Deserialize, JsonSchema)]
struct EchoArgs {
    text: String,
}

#[derive(Deserialize, JsonSchema)]
struct RowsArgs {
    count: u32,
}

#[derive(Deserialize, JsonSchema)]
struct SleepArgs {
    ms: u64,
}

#[derive(Serialize, JsonSchema)]
struct Row {
    index: u32,
    name: String,
    score: f64,
    active: bool,
}

#[derive(Serialize, JsonSchema)]
struct Table {
    rows: Vec<Row>,
}

#[tool_router]
impl Bench {
    /// Add two integers.
    #[tool]
    fn add(&self, Parameters(args): Parameters<AddArgs>) -> String {
        (args.a + args.b).to_string()
    }

    /// Return the text.
    #[tool]
    fn echo(&self, Parameters(args): Parameters<EchoArgs>) -> String {
        args.text
    }

    /// Make a table.
    #[tool]
    fn rows(&self, Parameters(args): Parameters<RowsArgs>) -> Json<Table> {
        let row = |index| Row {
            index,
            name: format!("row {index}"),
            score: f64::from(index) + 0.5,
            active: index % 2 == 0,
        };
        Json(Table { rows: (0..args.count).map(row).collect() })
    }

    /// Wait, then answer.
    #[tool]
    async fn sleep(&self, Parameters(args): Parameters<SleepArgs>) -> String {
        tokio::time::sleep(Duration::from_millis(args.ms)).await;
        "awake".to_owned()
    }
}

// Shared by all the fillers, which is rmcp's best case: it makes one schema for each type.
#[derive(Deserialize, JsonSchema)]
struct FillerArgs {
    /// What to look for.
    query: String,
    /// The most results to return.
    limit: u32,
    /// Whether to match whole words only.
    exact: bool,
}

macro_rules! define {
    ($($name:ident)*) => {
        #[tool_router(router = filler_router)]
        impl Bench {
            $(#[tool(description = "Search one collection of records.")]
            fn $name(&self, Parameters(args): Parameters<FillerArgs>) -> String {
                format!("{} {} {}", args.query, args.limit, args.exact)
            })*
        }
    };
}
with_fillers!(define);

#[tool_handler(router = self.router)]
impl ServerHandler for Bench {}

async fn serve_stdio(bench: Bench) -> Outcome {
    let running = bench.serve(rmcp::transport::io::stdio_pipes()).await?;
    running.waiting().await?;
    Ok(())
}

async fn serve_http(bench: Bench, port: u16) -> Outcome {
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true);
    let sessions = Arc::new(NeverSessionManager::default());
    let service = StreamableHttpService::new(move || Ok(bench), sessions, config);
    let listener = tokio::net::TcpListener::bind(("127.0.0.1", port)).await?;
    loop {
        let (socket, _) = listener.accept().await?;
        socket.set_nodelay(true)?;
        let service = TowerToHyperService::new(service.clone());
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(socket), service));
    }
}

/// Usage: `server-rmcp [--one-thread] [--http PORT]`.
fn main() -> Outcome {
    let mut args = std::env::args().skip(1).peekable();
    let mut runtime = match args.next_if_eq("--one-thread") {
        Some(_) => Builder::new_current_thread(),
        None => Builder::new_multi_thread(),
    };
    let router = Box::leak(Box::new(Bench::tool_router() + Bench::filler_router()));
    let bench = Bench { router };
    let runtime = runtime.enable_all().build()?;
    match args.nth(1) {
        Some(port) => runtime.block_on(serve_http(bench, port.parse()?)),
        None => runtime.block_on(serve_stdio(bench)),
    }
}
