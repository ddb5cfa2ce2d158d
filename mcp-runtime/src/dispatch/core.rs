//! What all the connections of one server share.

use super::events::SessionEvent;
use super::in_flight::InFlight;
use super::tasks::Running;
use crate::ask::Replies;
use crate::backplane::Backplane;
use crate::handle::ServerHandle;
use crate::info::Info;
use crate::limits::Limits;
use crate::middleware::Chain;
use crate::protocol::{Reply, Revision, RpcError};
use crate::seal::Sealer;
use crate::state::States;
use crate::util::{random_id, unblock};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use tokio::runtime::Handle;
use tokio::sync::watch;

/// What the builder settles before a server starts.
#[derive(Default)]
pub(crate) struct Options {
    pub(crate) info: Info,
    pub(crate) limits: Limits,
    pub(crate) handle: ServerHandle,
    pub(crate) states: Arc<States>,
    pub(crate) middleware: Chain,
    pub(crate) expose_errors: bool,
    pub(crate) trace_arguments: bool,
    pub(crate) list_ttl: Duration,
    pub(crate) public_cache: bool,
    /// The server is only being described, so its state is missing.
    pub(crate) skip_setup: bool,
    pub(crate) is_handle_taken: AtomicBool,
}

pub(crate) struct Core {
    pub(crate) options: Options,
    pub(crate) runtime: Handle,
    pub(crate) sealer: Sealer,
    pub(crate) backplane: Arc<dyn Backplane>,
    /// Turns true when the server begins to stop.
    pub(crate) closing: watch::Sender<bool>,
    /// A transport that keeps sessions hears here what other replicas do to them.
    pub(crate) on_session_event: OnceLock<Box<dyn Fn(SessionEvent) + Send + Sync>>,
    pub(crate) replies: Arc<Replies>,
    /// The `_meta` of every result on 2026-07-28.
    pub(super) result_meta: Vec<u8>,
    pub(super) replica: String,
    pub(super) in_flight: InFlight,
    pub(super) tasks: Running,
}

impl Core {
    pub(crate) fn new(
        options: Options,
        sealer: Sealer,
        backplane: Arc<dyn Backplane>,
    ) -> Arc<Self> {
        let identity = options.info.to_json(Revision::LATEST);
        Arc::new(Self {
            result_meta: crate::json::to_object(|meta| {
                meta.raw("io.modelcontextprotocol/serverInfo", identity)
            }),
            options,
            runtime: Handle::current(),
            sealer,
            backplane,
            closing: watch::Sender::new(false),
            on_session_event: OnceLock::new(),
            replies: Arc::default(),
            replica: random_id(),
            in_flight: InFlight::default(),
            tasks: Running::default(),
        })
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.options.limits
    }

    pub(crate) fn until_closing(&self) -> impl Future<Output = ()> + use<> {
        let mut closing = self.closing.subscribe();
        async move { _ = closing.wait_for(|is_closing| *is_closing).await }
    }

    /// Ends the subscriptions and the open questions, gives calls `grace` to finish, and answers
    /// the rest with an error.
    pub(crate) async fn drain(&self, grace: Duration) {
        self.closing.send_replace(true);
        self.replies.close();
        // Only with other replicas is anyone left to fetch a task's result.
        let has_work = || {
            !self.in_flight.unanswered().is_empty()
                || (self.backplane.is_shared() && !self.tasks.is_empty())
        };
        let finished = async {
            while has_work() {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
        };
        _ = tokio::time::timeout(grace, finished).await;
        self.abort_everything();
    }

    pub(crate) fn abort_everything(&self) {
        self.closing.send_replace(true);
        let error = RpcError::unavailable("The server shut down before this call finished.");
        for context in self.in_flight.unanswered() {
            context.abort(Some(Reply::Error { id: Some(&context.0.id), error: &error }));
        }
        self.tasks.stop_all();
    }

    pub(crate) fn nudge_outlets(&self) {
        self.in_flight.unanswered().iter().for_each(|context| context.0.origin.outlet.nudge());
    }

    /// Off the async threads, as a value's `Drop` may block.
    pub(crate) async fn drop_state(&self) {
        let states = self.options.states.clone();
        unblock(Box::new(move || states.clear())).await;
    }
}
