//! The one driver for a call that is more than a plain function: middleware around it, questions
//! before or in it, a time-out on it, or a task made of it.

use super::answer::{Answer, Target};
use super::call::Ticket;
use super::connection::Routed;
use super::tasks;
use crate::ask::{Inquiry, Journal, LiveCourier};
use crate::component::TaskUse;
use crate::error::{Error, Result};
use crate::handler::body::{Body, catch_async, offload};
use crate::handler::output::Outcome;
use crate::json;
use crate::middleware::Request;
use crate::protocol::{Capability, Member, RpcError, to_map};
use crate::seal::Unsealable;
use crate::util::BoxFuture;
use serde_json::{Map, Value};
use std::collections::BTreeMap;
use std::future::pending;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::oneshot;
use tokio::time::Instant;

/// Stops a body whose questions never settle, as when one shows the time.
const MAX_ROUNDS: u32 = 64;
/// Larger arguments must come back as the same text: their tree could take a hundred times the room.
const MAX_CANONICAL_BYTES: usize = 512 << 10;

#[derive(Default)]
pub(super) struct Drive {
    request: Option<Request>,
    inquiry: Option<Arc<Inquiry>>,
    /// What sealed state is bound to, if questions go in rounds.
    binding: Option<[String; 5]>,
    is_task: bool,
}

impl Drive {
    /// `None` for a plain call.
    pub(super) fn plan(
        routed: &Routed<'_>,
        method: &'static str,
        target: &Target,
        supplied: &[Member<'_>],
    ) -> Result<Option<Self>, RpcError> {
        let (core, context, component) = (routed.core, routed.context, &target.component);
        let is_task = match (component.definition.task, context.client().can(Capability::Tasks)) {
            (Some(TaskUse::Required), false) => return Err(Capability::Tasks.missing()),
            (task, knows_tasks) => task.is_some() && knows_tasks,
        };
        let has_middleware = !core.options.middleware.is_empty();
        if !(is_task || has_middleware || component.asks || component.definition.timeout.is_some())
        {
            return Ok(None);
        }
        let request = || Request {
            method,
            name: target.name().to_owned(),
            supplied: supplied
                .iter()
                .map(|(key, raw)| (key.to_string(), (*raw).to_owned()))
                .collect(),
            arguments: Default::default(),
            context: context.clone(),
        };
        let mut drive = Self { request: has_middleware.then(request), is_task, ..Self::default() };
        if component.asks {
            let inquiry =
                Inquiry::new(context.0.origin.client.clone(), core.limits().answer_timeout);
            if context.revision().is_stateless() {
                let binding =
                    ["state", context.subject(), method, target.name(), &canonical(supplied)]
                        .map(String::from);
                resume(routed, &inquiry, &binding)?;
                drive.binding = Some(binding);
            } else {
                inquiry.use_courier(Arc::new(LiveCourier {
                    context: context.clone(),
                    replies: core.replies.clone(),
                }));
            }
            drive.inquiry = Some(Arc::new(inquiry));
        }
        Ok(Some(drive))
    }

    pub(super) fn inquiry(&self) -> Option<&Arc<Inquiry>> {
        self.inquiry.as_ref()
    }

    pub(super) async fn run(
        self,
        ticket: Arc<Ticket>,
        target: Target,
        body: Result<Body>,
    ) -> Answer {
        let (core, revision) = (&ticket.core, ticket.context.revision());
        // The work stops at this gate while its task is stored. Middleware is then on its stack,
        // and so moves into the task with it.
        let (arrive, mut arrived) = oneshot::channel();
        let gate = self.is_task.then_some(arrive);
        let timeout = target.component.definition.timeout;
        let mut work: BoxFuture<Outcome> =
            Box::pin(execute(ticket.clone(), body, gate, timeout, self.inquiry.clone()));
        if let Some(request) = self.request {
            work = Box::pin(catch_async(core.options.middleware.wrap(request, work)));
        }

        let until_task = async {
            tokio::select! {
                biased;
                outcome = &mut work => Ok(outcome),
                Ok(open) = &mut arrived => Err(open),
            }
        };
        let stop = match (&self.inquiry, &self.binding) {
            // The body is given up at a question, and what it has spawned should stop too.
            (Some(inquiry), Some(binding)) => {
                match inquiry.round(until_task).await.inspect_err(|_| ticket.context.cancel()) {
                    Ok(stop) => stop,
                    Err((_, journal)) if journal.round > MAX_ROUNDS => Ok(Err(Error::new(
                        format!("The call still had questions after {MAX_ROUNDS} rounds."),
                    ))),
                    Err((questions, journal)) => {
                        return input_required(&ticket, binding, &questions, &journal);
                    }
                }
            }
            _ => until_task.await,
        };
        match stop {
            Ok(outcome) => core.settle(target, outcome, revision),
            Err(open) => tasks::start(ticket.clone(), target, work, self.inquiry, open)
                .await
                .unwrap_or_else(Answer::Error),
        }
    }
}

/// The arguments, whatever their order and spacing. If a `Value` would round one of their numbers,
/// so that two calls read alike, their own text counts too.
fn canonical(supplied: &[Member<'_>]) -> String {
    let mut exact: BTreeMap<_, _> = supplied.iter().map(|(key, raw)| (&**key, *raw)).collect();
    if supplied.iter().map(|(_, raw)| raw.len()).sum::<usize>() > MAX_CANONICAL_BYTES {
        return format!("{exact:?}");
    }
    let mut arguments = Value::Object(to_map(supplied));
    arguments.sort_all_objects();
    exact.retain(|key, _| json::may_be_rounded(&arguments[*key]));
    format!("{arguments}{exact:?}")
}

fn resume(routed: &Routed<'_>, inquiry: &Inquiry, binding: &[String; 5]) -> Result<(), RpcError> {
    let token: Option<String> = routed.params.optional("requestState")?;
    let journal = token
        .map(|token| routed.core.sealer.open(&binding.each_ref().map(String::as_str), &token))
        .transpose();
    let journal = journal.map_err(|why| {
        RpcError::invalid_params(match why {
            Unsealable::Expired => "`requestState` has expired. Call again without it.",
            Unsealable::Foreign => {
                "`requestState` was altered, or belongs to another call. Call again without it."
            }
        })
    })?;
    inquiry.resume(journal, routed.input_responses()?);
    Ok(())
}

impl Routed<'_> {
    pub(super) fn input_responses(&self) -> Result<Map<String, Value>, RpcError> {
        let responses: Map<String, Value> =
            self.params.optional("inputResponses")?.unwrap_or_default();
        if !responses.values().all(Value::is_object) {
            return Err(RpcError::invalid_params("Each of `inputResponses` must be an object."));
        }
        Ok(responses)
    }
}

fn input_required(
    ticket: &Ticket,
    binding: &[String; 5],
    questions: &Map<String, Value>,
    journal: &Journal,
) -> Answer {
    let state = ticket.core.sealer.seal(
        &binding.each_ref().map(String::as_str),
        ticket.core.limits().answer_timeout,
        journal,
    );
    let members = json::to_object(|result| {
        result.value("inputRequests", questions);
        result.text("requestState", &state);
    });
    Answer::Interim("\"input_required\"", members)
}

/// Everything inside the middleware.
async fn execute(
    ticket: Arc<Ticket>,
    body: Result<Body>,
    mut gate: Option<oneshot::Sender<oneshot::Sender<()>>>,
    timeout: Option<Duration>,
    inquiry: Option<Arc<Inquiry>>,
) -> Outcome {
    let steps = async {
        let mut body = body?;
        let (work, is_sync): (BoxFuture<Outcome>, _) = loop {
            match body {
                Body::Asking(questions) => body = catch_async(questions).await?,
                Body::Async(future) => break (future, false),
                Body::Sync(job) => {
                    // The thread keeps the ticket, so work that outlives its call still counts.
                    let ticket = ticket.clone();
                    let job = move || {
                        if ticket.context.is_cancelled() {
                            Err(Error::new("Cancelled."))
                        } else {
                            job()
                        }
                    };
                    break (Box::pin(offload(job)), true);
                }
            }
        };
        if let Some(arrive) = gate.take() {
            let (open, opened) = oneshot::channel();
            _ = arrive.send(open);
            opened.await?;
        }
        tokio::select! {
            biased;
            outcome = catch_async(work) => outcome,
            timeout = expiry(timeout, inquiry.as_deref()) => {
                ticket.context.cancel();
                let caveat = if is_sync { " It cannot be stopped, so its work may still finish." } else { "" };
                Err(Error::new(format!("The call timed out after {}.{caveat}", humantime::format_duration(timeout))))
            }
        }
    };
    // Dropping the call would not reach these steps if middleware has spawned them.
    let outcome = tokio::select! {
        biased;
        outcome = steps => outcome,
        () = ticket.context.cancelled() => Err(Error::new("Cancelled.")),
    };
    outcome.map_err(|error| match &inquiry {
        Some(inquiry) => inquiry.reveal(error),
        None => error,
    })
}

/// Ends when the body has had `timeout`, not counting its waits for the client.
async fn expiry(timeout: Option<Duration>, inquiry: Option<&Inquiry>) -> Duration {
    let Some(timeout) = timeout else {
        return pending().await;
    };
    let waited = || inquiry.map_or(Duration::ZERO, Inquiry::waited);
    let (started, waited_before) = (Instant::now(), waited());
    loop {
        let used = started.elapsed().saturating_sub(waited().saturating_sub(waited_before));
        match timeout.checked_sub(used).filter(|left| !left.is_zero()) {
            Some(left) => tokio::time::sleep(left.max(Duration::from_millis(5))).await,
            None => return timeout,
        }
    }
}
