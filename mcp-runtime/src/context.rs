//! A handler's line back to the client that called it.

use crate::caller::Caller;
use crate::protocol::{ClientInfo, LogLevel, Meta, Outlet, Reply, Revision, notification};
use crate::state::{State, States};
use crate::util::lock;
use serde::Serialize;
use serde_json::{Map, Value};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::task::{self, Poll, Waker};
use std::time::{Duration, Instant};
use tokio::sync::Notify;

/// After this many progress reports, a call sends one each `PROGRESS_INTERVAL` and the last.
const PROGRESS_BURST: u32 = 100;
const PROGRESS_INTERVAL: Duration = Duration::from_millis(20);

/// A parameter for reporting progress, logging to the client, noticing cancellation, and learning
/// who is calling. No method blocks, so sync and async functions use it alike.
///
/// ```
/// use mcp_runtime::prelude::*;
///
/// /// Work through the steps.
/// #[mcp_tool]
/// fn work(steps: u32, ctx: Context) {
///     for step in (1..=steps).take_while(|_| !ctx.is_cancelled()) {
///         ctx.progress(step, steps);
///     }
/// }
/// ```
#[derive(Clone)]
pub struct Context(pub(crate) Arc<Live>);

/// Who sent a request, and where its messages go.
pub(crate) struct Origin {
    pub(crate) client: Arc<ClientInfo>,
    pub(crate) caller: Option<Arc<Caller>>,
    pub(crate) meta: Option<Arc<Meta>>,
    pub(crate) outlet: Arc<dyn Outlet>,
    /// Request ids are unique only within this.
    pub(crate) session: Option<Arc<str>>,
    pub(crate) log_level: Option<LogLevel>,
}

pub(crate) struct Live {
    pub(crate) id: Box<str>,
    pub(crate) origin: Origin,
    states: Arc<States>,
    /// The request has been answered or withdrawn: nothing more is sent for it.
    is_closed: AtomicBool,
    /// The work should stop. A task's work outlives its request.
    is_cancelled: AtomicBool,
    cancellation: Notify,
    /// Wakes the task that runs an async function, so that it drops it.
    runner: Mutex<Option<Waker>>,
    progress: Mutex<Option<Box<Progress>>>,
}

struct Progress {
    done: f64,
    reports: u32,
    sent_at: Instant,
    message: Option<String>,
}

/// A number that progress is counted in.
pub trait Amount {
    #[doc(hidden)]
    fn to_f64(self) -> f64;
}

macro_rules! amounts {
    ($($number:ty)*) => {$(
        impl Amount for $number {
            fn to_f64(self) -> f64 {
                self as f64
            }
        }
    )*};
}

amounts!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64);

impl Origin {
    pub(crate) fn revision(&self) -> Revision {
        self.client.revision
    }
}

impl Context {
    pub(crate) fn new(id: &str, origin: Origin, states: Arc<States>) -> Self {
        Self(Arc::new(Live {
            id: id.into(),
            origin,
            states,
            is_closed: AtomicBool::new(false),
            is_cancelled: AtomicBool::new(false),
            cancellation: Notify::new(),
            runner: Mutex::new(None),
            progress: Mutex::new(None),
        }))
    }

    /// Reports that `done` of `total` is done, if the client asked to hear.
    /// Call it as often as you like: reports are thinned out.
    pub fn progress<N: Amount>(&self, done: N, total: N) {
        self.report(done.to_f64(), Some(total.to_f64()), None);
    }

    /// Reports progress with a message, and a total if it is known. In a task, the message
    /// becomes the task's status message.
    pub fn progress_with<N: Amount>(&self, done: N, total: Option<N>, message: impl Into<String>) {
        self.report(done.to_f64(), total.map(N::to_f64), Some(message.into()));
    }

    fn report(&self, done: f64, total: Option<f64>, message: Option<String>) {
        let origin = &self.0.origin;
        let mut progress = lock(&self.0.progress);
        let progress = progress.get_or_insert_with(|| {
            Box::new(Progress {
                done: f64::NEG_INFINITY,
                reports: 0,
                sent_at: Instant::now(),
                message: None,
            })
        });
        progress.message = message;
        let Some(token) = origin.meta.as_ref().and_then(|meta| meta.progress_token.as_deref())
        else {
            return;
        };
        let is_due = progress.reports < PROGRESS_BURST
            || total == Some(done)
            || progress.sent_at.elapsed() >= PROGRESS_INTERVAL;
        // The protocol wants each report to be further on than the last.
        if !(is_due && done.is_finite() && done > progress.done) {
            return;
        }
        (progress.done, progress.reports, progress.sent_at) =
            (done, progress.reports.saturating_add(1), Instant::now());
        self.send_if_there_is_room(&notification("notifications/progress", |params| {
            params.raw("progressToken", token);
            params.raw("progress", done.to_string());
            if let Some(total) = total.filter(|total| total.is_finite()) {
                params.raw("total", total.to_string());
            }
            params.maybe_text(
                "message",
                progress.message.as_deref().filter(|_| origin.revision().has_progress_messages()),
            );
        }));
    }

    /// Sends text or other data to the client's log, if it wants messages of this level.
    /// For the server's own log, use `tracing`.
    pub fn log(&self, level: LogLevel, data: impl Serialize) {
        if self.0.origin.log_level.is_none_or(|wanted| level < wanted) {
            return;
        }
        match crate::schema::to_json(&data) {
            Ok(data) => {
                self.send_if_there_is_room(&notification("notifications/message", |params| {
                    params.value("level", &level);
                    params.raw("data", data);
                }))
            }
            Err(error) => tracing::warn!("a log message for the client was dropped: {error}"),
        }
    }

    fn send_if_there_is_room(&self, message: &[u8]) {
        if !self.is_closed() && !self.0.origin.outlet.is_congested() {
            self.0.origin.outlet.send(message);
        }
    }

    /// Whether the client has given up, or the call has timed out. An async function is simply
    /// dropped then; a sync one should look here between steps.
    pub fn is_cancelled(&self) -> bool {
        self.0.is_cancelled.load(Ordering::SeqCst)
    }

    /// Waits until [`is_cancelled`](Self::is_cancelled), for work that the function has spawned.
    pub async fn cancelled(&self) {
        let notified = self.0.cancellation.notified();
        if !self.is_cancelled() {
            notified.await;
        }
    }

    /// The client's name and capabilities.
    pub fn client(&self) -> &ClientInfo {
        &self.0.origin.client
    }

    /// Who is calling. `None` over HTTP without authentication.
    pub fn caller(&self) -> Option<&Caller> {
        self.0.origin.caller.as_deref()
    }

    /// The request's `_meta`, parsed anew at each call.
    pub fn meta(&self) -> Map<String, Value> {
        self.0
            .origin
            .meta
            .as_ref()
            .and_then(|meta| serde_json::from_str(&meta.json).ok())
            .unwrap_or_default()
    }

    /// The shared value of this type, for code that cannot take a [`State`] parameter.
    pub fn state<T: Send + Sync + 'static>(&self) -> Option<State<T>> {
        self.0.states.get()
    }

    pub(crate) fn revision(&self) -> Revision {
        self.0.origin.revision()
    }

    /// Whose sealed tokens and tasks these are.
    pub(crate) fn subject(&self) -> &str {
        self.caller().map_or("", Caller::subject)
    }

    pub(crate) fn progress_message(&self) -> Option<String> {
        lock(&self.0.progress).as_ref()?.message.clone()
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.0.is_closed.load(Ordering::Acquire)
    }

    /// Ends the request. Only the first to try does, so none is answered twice.
    pub(crate) fn close(&self, reply: Option<Reply<'_>>) -> bool {
        let is_first = !self.0.is_closed.swap(true, Ordering::AcqRel);
        if is_first {
            self.0.origin.outlet.finish(reply);
        }
        is_first
    }

    pub(crate) fn cancel(&self) {
        self.0.is_cancelled.store(true, Ordering::SeqCst);
        self.0.cancellation.notify_waiters();
    }

    /// Ends the request and stops its work, unless it has been answered.
    pub(crate) fn abort(&self, reply: Option<Reply<'_>>) {
        if self.close(reply) {
            self.cancel();
            lock(&self.0.runner).take().into_iter().for_each(Waker::wake);
        }
    }

    /// Ready after [`abort`](Self::abort). A time-out cancels too, but its answer is still to be sent.
    pub(crate) fn poll_aborted(&self, cx: &task::Context<'_>) -> Poll<()> {
        *lock(&self.0.runner) = Some(cx.waker().clone());
        if self.is_cancelled() && self.is_closed() { Poll::Ready(()) } else { Poll::Pending }
    }
}
