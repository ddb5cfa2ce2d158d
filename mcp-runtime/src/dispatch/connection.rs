//! Routes each message of one client.

use super::answer::Answer;
use super::call::{Call, Polled, Ticket, Work};
use super::events::Event;
use super::{Core, Session, batch, trace};
use crate::caller::Caller;
use crate::catalog::Shelf;
use crate::context::{Context, Origin};
use crate::protocol::{self, Incoming, Meta, Outlet, Params, Reply, Request, RpcError, code};
use crate::util::excerpt;
use std::sync::Arc;
use tracing::Span;

/// A client as a transport knows it. Over Streamable HTTP there is one for each request.
#[derive(Clone)]
pub(crate) struct Connection {
    pub(crate) core: Arc<Core>,
    pub(crate) session: Option<Arc<Session>>,
    pub(crate) caller: Option<Arc<Caller>>,
    pub(crate) outlet: Arc<dyn Outlet>,
    /// From a header, for a request whose `_meta` has none.
    pub(crate) traceparent: Option<String>,
}

/// One request on its way to its method.
pub(super) struct Routed<'a> {
    pub(super) core: &'a Arc<Core>,
    pub(super) params: &'a Params<'a>,
    pub(super) context: &'a Context,
    span: &'a Span,
    bytes: usize,
}

pub(super) enum Step {
    Now(Answer),
    Later(Call),
}

impl Routed<'_> {
    pub(super) fn ticket(&self) -> Result<Arc<Ticket>, RpcError> {
        Ticket::issue(self.core, self.context, self.bytes, self.span)
    }

    /// Answers when `work` is done.
    pub(super) fn later<F>(
        &self,
        work: impl FnOnce(Arc<Core>, Context) -> F,
    ) -> Result<Step, RpcError>
    where
        F: Future<Output = Result<Answer, RpcError>> + Send + 'static,
    {
        let ticket = self.ticket()?;
        let work = work(self.core.clone(), self.context.clone());
        let work = Work::Async(Polled::Other(
            None,
            Box::pin(async { work.await.unwrap_or_else(Answer::Error) }),
        ));
        Ok(Step::Later(Call { ticket, work }))
    }
}

impl Connection {
    pub(crate) fn new(
        core: Arc<Core>,
        session: Arc<Session>,
        caller: Option<Arc<Caller>>,
        outlet: Arc<dyn Outlet>,
    ) -> Self {
        Self { core, session: Some(session), caller, outlet, traceparent: None }
    }

    /// The client on this machine, which may do whatever its user may.
    pub(crate) fn local_caller() -> Arc<Caller> {
        Arc::new(Caller::new("local").with_every_scope())
    }

    pub(crate) fn receive(&self, bytes: &[u8]) -> Option<Call> {
        let limits = self.core.limits();
        if bytes.len() > limits.message_bytes {
            return self
                .refuse(protocol::id_in_head(bytes), &RpcError::too_large(limits.message_bytes));
        }
        self.handle(protocol::parse(bytes, limits.nesting))
    }

    pub(crate) fn handle(&self, message: Incoming<'_>) -> Option<Call> {
        match message {
            Incoming::Request(request) => self.request(&request),
            Incoming::Invalid { id, error } => self.refuse(id, &error),
            Incoming::Batch(messages) => batch::handle(self, &messages),
            notice => {
                self.core.publish_soon(self.notice(&notice)?);
                None
            }
        }
    }

    pub(crate) fn refuse(&self, id: Option<&str>, error: &RpcError) -> Option<Call> {
        self.outlet.finish(Some(Reply::Error { id, error }));
        None
    }

    /// Acts on a notification or a response. Returns what is another replica's business.
    pub(crate) fn notice(&self, message: &Incoming<'_>) -> Option<Event> {
        let session = self.session.as_ref()?.id.clone();
        let event = match message {
            Incoming::Notification { method, params } if method == "notifications/cancelled" => {
                tracing::debug!(
                    id = params.raw("requestId").map(excerpt),
                    reason = params.raw("reason").map(excerpt),
                    "cancelled"
                );
                Event::Cancel {
                    session,
                    id: params.raw("requestId").filter(|id| protocol::is_id(id))?.to_owned(),
                }
            }
            Incoming::Response { id, outcome } => {
                let (Ok(json) | Err(json)) = outcome;
                let outcome = match protocol::read_tree::<serde_json::Value>(json) {
                    Ok(result) if outcome.is_ok() => Ok(result),
                    Ok(error) => Err(error["message"].as_str().unwrap_or("it failed.").to_owned()),
                    Err(unreadable) => Err(format!("{unreadable}.")),
                };
                Event::Reply { session, id: id.parse().ok()?, outcome }
            }
            _ => return None,
        };
        (!self.core.apply(event.clone())).then_some(event)
    }

    fn request(&self, request: &Request<'_>) -> Option<Call> {
        let context = match self.origin(request) {
            Ok(origin) => Context::new(request.id, origin, self.core.options.states.clone()),
            Err(error) => return self.refuse(Some(request.id), &error),
        };
        let span = trace::span(
            request,
            &context,
            self.traceparent.as_deref(),
            self.core.options.trace_arguments,
        );
        let routed = Routed {
            core: &self.core,
            params: &request.params,
            context: &context,
            span: &span,
            bytes: request.bytes,
        };
        let answer = match span.in_scope(|| self.route(&request.method, &routed)) {
            Ok(Step::Later(call)) => return Some(call),
            Ok(Step::Now(answer)) => answer,
            Err(error) => Answer::Error(error),
        };
        self.core.send(&context, answer, &span);
        None
    }

    /// A request that describes its client stands alone. Any other is of the session.
    fn origin(&self, request: &Request<'_>) -> Result<Origin, RpcError> {
        let meta = request.params.raw("_meta").map(Meta::parse).transpose()?;
        let described = meta.as_ref().map(|meta| meta.client.clone()).transpose()?.flatten();
        let (client, log_level) = match (described, &self.session) {
            (Some(client), _) => (client, meta.as_ref().and_then(|meta| meta.log_level)),
            (None, Some(session)) if request.method != "server/discover" => {
                session.client_and_log_level()
            }
            (None, _) => return Err(Meta::incomplete()),
        };
        let session = self.session.as_ref().map(|session| session.id.clone());
        Ok(Origin {
            client,
            meta,
            log_level,
            session,
            caller: self.caller.clone(),
            outlet: self.outlet.clone(),
        })
    }

    fn route(&self, method: &str, routed: &Routed<'_>) -> Result<Step, RpcError> {
        let revision = routed.context.revision();
        let session = self.session.as_ref().filter(|_| !revision.is_stateless());
        match (method, session) {
            ("tools/call", _) => routed.call_tool(),
            ("resources/read", _) => routed.read_resource(),
            ("prompts/get", _) => routed.get_prompt(),
            ("tools/list", _) => routed.list(Shelf::Tools),
            ("prompts/list", _) => routed.list(Shelf::Prompts),
            ("resources/list", _) => routed.list(Shelf::Resources),
            ("resources/templates/list", _) => routed.list(Shelf::Templates),
            ("completion/complete", _) => routed.complete(),

            ("initialize", Some(session)) => routed.initialize(session),
            ("ping", Some(_)) => Ok(Step::Now(Answer::empty())),
            ("logging/setLevel", Some(session)) => routed.set_log_level(session),
            ("resources/subscribe", Some(session)) => routed.subscribe(session),
            ("resources/unsubscribe", Some(session)) => routed.unsubscribe(session),

            ("server/discover", None) => Ok(routed.discover()),
            ("subscriptions/listen", None) => routed.listen(),
            ("tasks/get", None) => routed.get_task(),
            ("tasks/update", None) => routed.update_task(),
            ("tasks/cancel", None) => routed.cancel_task(),
            _ => {
                let message = format!(
                    "There is no method {:?} in protocol version {}.",
                    excerpt(method),
                    revision.as_str()
                );
                Err(RpcError::new(code::METHOD_NOT_FOUND, message))
            }
        }
    }
}
