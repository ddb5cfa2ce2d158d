//! Runs a task's work, and keeps its record up to date.

use super::record::{Record, Status, lost};
use crate::ask::{AskError, Courier, Inquiry};
use crate::backplane::Table;
use crate::context::Context;
use crate::dispatch::answer::{Answer, Target};
use crate::dispatch::call::Ticket;
use crate::dispatch::events::HEARTBEAT;
use crate::dispatch::trace;
use crate::error::Failure;
use crate::handler::output::Outcome;
use crate::json;
use crate::protocol::RpcError;
use crate::util::{BoxFuture, Defer, lock, millis, now, random_id};
use serde_json::{Map, Value};
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::sync::{Notify, oneshot};
use tokio::time::{Instant, sleep};
use tracing::Instrument;

/// Word of a change can be lost between replicas, so the record is also read this often.
const REREAD: Duration = Duration::from_secs(5);

/// The tasks whose work is in this process.
#[derive(Default)]
pub(in crate::dispatch) struct Running(Mutex<HashMap<String, Arc<Desk>>>);

/// Where a task's body and the client's methods leave things for its runner.
struct Desk {
    context: Context,
    questions: Mutex<HashMap<String, (Value, oneshot::Sender<Value>)>>,
    bell: Arc<Notify>,
    shutdown: Notify,
}

impl Running {
    pub(in crate::dispatch) fn is_empty(&self) -> bool {
        lock(&self.0).is_empty()
    }

    /// Makes the runner read its record. False if it is not in this process.
    pub(in crate::dispatch) fn wake(&self, id: &str) -> bool {
        lock(&self.0).get(id).map(|desk| desk.bell.notify_one()).is_some()
    }

    pub(in crate::dispatch) fn stop_all(&self) {
        for desk in lock(&self.0).values() {
            // In this order, so that what a body returns on seeing the flag is not taken as its result.
            desk.shutdown.notify_one();
            desk.context.cancel();
        }
    }
}

impl Courier for Desk {
    fn deliver(&self, key: String, request: Value) -> BoxFuture<Result<Value, AskError>> {
        let (sender, response) = oneshot::channel();
        lock(&self.questions).insert(key, (request, sender));
        self.bell.notify_one();
        let bell = self.bell.clone();
        Box::pin(async move {
            // A question that is given up must leave the record too.
            let _ring = Defer::new(|| bell.notify_one());
            response.await.map_err(|_| AskError::unanswered("the task has ended."))
        })
    }
}

/// Stores the task, and only then lets `work` go on.
pub(in crate::dispatch) async fn start(
    ticket: Arc<Ticket>,
    target: Target,
    work: BoxFuture<Outcome>,
    inquiry: Option<Arc<Inquiry>>,
    open: oneshot::Sender<()>,
) -> Result<Answer, RpcError> {
    let (core, id) = (&ticket.core, random_id());
    let record = Record::new(ticket.context.subject(), &target.component.definition.scopes, core);
    core.store(Table::Tasks, &id, None, &record, core.limits().task_ttl).await?;
    let answer = Answer::Interim("\"task\"", json::to_object(|task| record.write(&id, task)));

    let desk = Arc::new(Desk {
        context: ticket.context.clone(),
        questions: Mutex::default(),
        bell: Arc::default(),
        shutdown: Notify::new(),
    });
    inquiry.inspect(|inquiry| inquiry.use_courier(desk.clone()));
    lock(&core.tasks.0).insert(id.clone(), desk.clone());
    _ = open.send(());
    let span = ticket.span().clone();
    tokio::spawn(Runner { ticket, id, desk }.run(target, work).instrument(span));
    Ok(answer)
}

struct Runner {
    ticket: Arc<Ticket>,
    id: String,
    desk: Arc<Desk>,
}

impl Drop for Runner {
    fn drop(&mut self) {
        lock(&self.ticket.core.tasks.0).remove(&self.id);
    }
}

impl Runner {
    async fn run(self, target: Target, work: BoxFuture<Outcome>) {
        let outcome = tokio::select! {
            biased;
            () = self.desk.shutdown.notified() => {
                Err(Failure::Protocol(lost("The server shut down before this task finished.")).into())
            }
            () = self.attend() => return self.desk.context.cancel(),
            outcome = work => outcome,
        };
        let (core, context) = (&self.ticket.core, &self.ticket.context);
        let answer = match outcome {
            Err(panic) if matches!(*panic.0, Failure::Panic(_)) => {
                Answer::Error(core.internal_error(&target.component, panic))
            }
            outcome => core.settle(target, outcome, context.revision()),
        };
        trace::record_failure(self.ticket.span(), &answer);
        let ending = match answer {
            Answer::Error(error) => Err(error),
            answer => {
                let json = json::to_object(|result| core.write_result(result, &answer, context));
                serde_json::from_slice(&json).map_err(|error| RpcError::malformed("result", &error))
            }
        };
        self.record_end(ending).await;
    }

    /// Holds on to the result for as long as Redis is down.
    async fn record_end(&self, ending: Result<Box<serde_json::value::RawValue>, RpcError>) {
        let (core, began) = (&self.ticket.core, Instant::now());
        let end = |record: &mut Record| {
            match ending.clone() {
                Ok(result) => {
                    record.end(Status::Completed);
                    record.result = Some(result);
                }
                Err(error) => record.fail(error),
            }
            true
        };
        let mut refusals = 0;
        while let Err(error) = core.edit_task(&self.id, end).await {
            // A store that can be read but keeps refusing this result has no room for it.
            refusals =
                if core.edit_task(&self.id, |_| false).await.is_ok() { refusals + 1 } else { 0 };
            let give_up = |record: &mut Record| {
                record.lose(&format!("The task's result could not be stored. {}", error.message));
                true
            };
            if (refusals >= 3 && core.edit_task(&self.id, give_up).await.is_ok())
                || began.elapsed() > core.limits().task_ttl
            {
                return tracing::error!("a task's result is lost: {}", error.message);
            }
            sleep(HEARTBEAT).await;
        }
    }

    /// Returns when the task has been cancelled, or is gone.
    async fn attend(&self) {
        let ttl = self.ticket.core.limits().task_ttl;
        let (mut synced_at, mut shown, mut is_behind) = (Instant::now(), None, false);
        loop {
            is_behind |= tokio::time::timeout(HEARTBEAT.min(ttl / 4), self.desk.bell.notified())
                .await
                .is_ok();
            let message = self.desk.context.progress_message();
            if !(is_behind || message != shown || synced_at.elapsed() >= REREAD.min(ttl / 4)) {
                continue;
            }
            is_behind = match self.sync(&message, ttl).await {
                Ok(false) => return,
                Ok(true) => false,
                Err(_) => true,
            };
            (synced_at, shown) = (Instant::now(), message);
        }
    }

    /// Trades questions for answers with the record. False if the task should stop.
    async fn sync(&self, message: &Option<String>, ttl: Duration) -> Result<bool, RpcError> {
        let edit = |record: &mut Record| {
            let mut questions = lock(&self.desk.questions);
            // Handed over before they are struck from the record, so a failed write loses none.
            let responses = std::mem::take(&mut record.responses);
            let has_responses = !responses.is_empty();
            for (key, response) in responses {
                _ = questions.remove(&key).map(|(_, sender)| sender.send(response));
            }
            questions.retain(|_, (_, sender)| !sender.is_closed());
            let requests: Map<_, _> = questions
                .iter()
                .map(|(key, (request, _))| (key.clone(), request.clone()))
                .collect();
            let is_old = now().saturating_sub(record.updated) >= millis(ttl / 4);
            let has_changed = has_responses
                || is_old
                || record.requests != requests
                || record.message != *message;
            (record.requests, record.message) = (requests, message.clone());
            has_changed
        };
        Ok(self
            .ticket
            .core
            .edit_task(&self.id, edit)
            .await?
            .is_some_and(|record| !record.is_final()))
    }
}
