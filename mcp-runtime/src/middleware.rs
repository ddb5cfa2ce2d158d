//! Code that runs around every call, read and prompt.

use crate::context::Context;
use crate::error::{Error, Result};
use crate::handler::output::{Outcome, Output};
use crate::protocol::to_map;
use crate::util::{BoxFuture, lock};
use serde_json::{Map, Value};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

/// Runs around every tool call, resource read and prompt, on every transport.
///
/// ```
/// use mcp_runtime::middleware::{Middleware, Next, Request};
/// use mcp_runtime::{Output, Result, tracing};
///
/// struct Audit;
///
/// impl Middleware for Audit {
///     async fn handle(&self, request: &Request, next: Next) -> Result<Output> {
///         let result = next.run().await;
///         tracing::info!(name = request.name(), ok = result.is_ok(), "called");
///         result
///     }
/// }
/// ```
pub trait Middleware: Send + Sync + 'static {
    /// Awaits `next.run()` to go on, or returns without it to answer in the function's place.
    ///
    /// On 2026-07-28 a call that asks a question is dropped at `next.run()`, and comes through
    /// again with the answer.
    fn handle(&self, request: &Request, next: Next) -> impl Future<Output = Result<Output>> + Send;
}

/// What middleware sees of a request.
pub struct Request {
    pub(crate) method: &'static str,
    pub(crate) name: String,
    pub(crate) supplied: Vec<(String, String)>,
    /// Built only if it is asked for, since a tree takes far more room than its text.
    pub(crate) arguments: OnceLock<Map<String, Value>>,
    pub(crate) context: Context,
}

impl Request {
    /// `tools/call`, `resources/read` or `prompts/get`.
    pub fn method(&self) -> &str {
        self.method
    }

    /// The name of the tool or the prompt, or the URI that is read.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The arguments, or a template's variables, as the client sent them: before any repair.
    pub fn arguments(&self) -> &Map<String, Value> {
        self.arguments.get_or_init(|| to_map(&self.supplied))
    }

    /// Who is calling, and the line back to them.
    pub fn context(&self) -> &Context {
        &self.context
    }
}

/// The rest of the chain, with the function at its end.
pub struct Next(BoxFuture<Outcome>);

impl Next {
    /// Runs it.
    pub async fn run(self) -> Result<Output> {
        self.0.await
    }
}

type Layer = Box<dyn Fn(Arc<Request>, Next) -> BoxFuture<Outcome> + Send + Sync>;

/// The first to be added is the outermost.
#[derive(Default)]
pub(crate) struct Chain(Vec<Layer>);

impl Chain {
    pub(crate) fn push(&mut self, middleware: impl Middleware) {
        let middleware = Arc::new(middleware);
        self.0.push(Box::new(move |request, next| {
            let middleware = middleware.clone();
            Box::pin(async move { middleware.handle(&request, next).await })
        }));
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn wrap(
        &self,
        request: Request,
        innermost: BoxFuture<Outcome>,
    ) -> BoxFuture<Outcome> {
        let request = Arc::new(request);
        self.0.iter().rev().fold(innermost, |rest, layer| layer(request.clone(), Next(rest)))
    }
}

/// Middleware that limits how often each caller may call, read or get a prompt. Callers are told
/// apart by their subject, so anonymous ones share one allowance. Each replica counts alone.
///
/// ```
/// use mcp_runtime::{Server, middleware::RateLimit};
/// use std::time::Duration;
///
/// let server = Server::new("busy").middleware(RateLimit::new(100, Duration::from_secs(60)));
/// ```
pub struct RateLimit {
    calls: u32,
    period: Duration,
    /// When each caller's allowance will be whole again.
    whole_at: Mutex<HashMap<Option<String>, Instant>>,
}

impl RateLimit {
    /// Allows `calls` at once, and as many in each `period` after that.
    pub fn new(calls: u32, period: Duration) -> Self {
        Self {
            calls,
            // A century, so that `Duration::MAX` does not overflow the clock.
            period: period.min(Duration::from_secs(100 * 365 * 24 * 3600)),
            whole_at: Mutex::default(),
        }
    }

    /// Takes one call from the allowance, or says how long it is until there is one.
    fn take(&self, caller: Option<String>) -> Result<(), Duration> {
        let (now, cost) = (Instant::now(), self.period.checked_div(self.calls).ok_or(self.period)?);
        let mut whole_at = lock(&self.whole_at);
        // Callers who have gone quiet are forgotten before the table grows.
        if whole_at.len() == whole_at.capacity() {
            whole_at.retain(|_, at| *at > now);
            let held = whole_at.len();
            whole_at.reserve(held);
        }
        let at = whole_at.entry(caller).or_insert(now);
        let owed = at.saturating_duration_since(now) + cost;
        if owed > self.period {
            return Err(owed - self.period);
        }
        *at = now + owed;
        Ok(())
    }
}

impl Middleware for RateLimit {
    async fn handle(&self, request: &Request, next: Next) -> Result<Output> {
        if let Err(wait) =
            self.take(request.context.caller().map(|caller| caller.subject().to_owned()))
        {
            let (calls, period, wait) =
                (self.calls, humantime::format_duration(self.period), wait.as_secs() + 1);
            return Err(Error::new(format!(
                "Too many calls: the rate limit is {calls} in {period}. Try again in {wait} s."
            )));
        }
        next.run().await
    }
}
