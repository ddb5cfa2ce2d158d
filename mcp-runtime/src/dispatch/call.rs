//! A request that needs time, and the two ways in which a transport can run it.

use super::Core;
use super::answer::{Answer, Target};
use super::in_flight::Place;
use crate::component::Component;
use crate::context::Context;
use crate::handler::body::{Job, catch};
use crate::protocol::{Reply, RpcError, code};
use crate::util::BoxFuture;
use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Poll, Waker};
use std::time::{Duration, Instant};
use tracing::Span;

/// A call's place among those in flight, held for as long as any of its work runs.
pub(super) struct Ticket {
    pub(super) core: Arc<Core>,
    pub(super) context: Context,
    pub(super) span: Span,
    place: Place,
}

impl Ticket {
    pub(super) fn issue(
        core: &Arc<Core>,
        context: &Context,
        bytes: usize,
        span: &Span,
    ) -> Result<Arc<Self>, RpcError> {
        let place = core.in_flight.admit(context, bytes, core.limits())?;
        Ok(Arc::new(Self {
            core: core.clone(),
            context: context.clone(),
            span: span.clone(),
            place,
        }))
    }

    fn send(&self, answer: Answer) {
        self.core.send(&self.context, answer, &self.span);
    }

    fn run_sync(&self, target: Target, job: Job) -> Answer {
        let _span = self.span.enter();
        let started = Instant::now();
        let outcome = catch(job);
        target.component.record_time(started.elapsed());
        self.core.settle(target, outcome, self.context.revision())
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.core.in_flight.release(self.place);
        // However the work was lost, the client must not wait for ever.
        if !self.context.is_closed() {
            let error = RpcError::new(code::INTERNAL, "The call ended without a result.");
            self.context.abort(Some(Reply::Error {
                id: Some(&self.context.0.id),
                error: &error,
            }));
        }
    }
}

pub(super) enum Work {
    Sync(Target, Job),
    /// With the component, if the future is an author's.
    Async(Option<Arc<Component>>, BoxFuture<Answer>),
}

pub(crate) struct Call {
    pub(super) ticket: Arc<Ticket>,
    pub(super) work: Work,
}

/// An answer that has not yet been handed to the outlet.
pub(crate) struct Finished(Arc<Ticket>, Answer);

impl Finished {
    pub(crate) fn deliver(self) {
        self.0.send(self.1);
    }
}

impl Call {
    pub(crate) fn context(&self) -> &Context {
        &self.ticket.context
    }

    /// How long the same function kept its thread the last time.
    pub(crate) fn expected_time(&self) -> Duration {
        match &self.work {
            Work::Sync(Target { component, .. }, _) | Work::Async(Some(component), _) => {
                component.last_took()
            }
            Work::Async(None, _) => Duration::ZERO,
        }
    }

    /// Runs it on this thread, which must be free to block. An async function gets one poll here,
    /// and moves to the runtime if it has to wait.
    pub(crate) fn attempt(self) -> Option<Finished> {
        let Self { ticket, work } = self;
        let answer = match work {
            _ if ticket.context.is_cancelled() => return None,
            Work::Sync(target, job) => ticket.run_sync(target, job),
            Work::Async(component, mut future) => {
                let mut cx = std::task::Context::from_waker(Waker::noop());
                match ticket
                    .span
                    .in_scope(|| poll_timed(&mut future, component.as_deref(), &mut cx))
                {
                    Poll::Ready(answer) => answer,
                    Poll::Pending => {
                        Self {
                            ticket,
                            work: Work::Async(None, future),
                        }
                        .spawn();
                        return None;
                    }
                }
            }
        };
        Some(Finished(ticket, answer))
    }

    /// Runs it elsewhere.
    pub(crate) fn spawn(self) {
        let (runtime, ticket) = (self.ticket.core.runtime.clone(), self.ticket);
        match self.work {
            work @ Work::Sync(..) => {
                _ = runtime
                    .spawn_blocking(|| Self { ticket, work }.attempt().map(Finished::deliver))
            }
            Work::Async(mut component, mut future) => {
                // Not an async block, which would be several times the size for each waiting call.
                runtime.spawn(poll_fn(move |cx| {
                    if ticket.context.poll_aborted(cx).is_ready() {
                        return Poll::Ready(());
                    }
                    let _span = ticket.span.enter();
                    poll_timed(&mut future, component.take().as_deref(), cx)
                        .map(|answer| ticket.send(answer))
                }));
            }
        }
    }
}

fn poll_timed(
    future: &mut BoxFuture<Answer>,
    component: Option<&Component>,
    cx: &mut std::task::Context<'_>,
) -> Poll<Answer> {
    let started = Instant::now();
    let poll = future.as_mut().poll(cx);
    component.inspect(|component| component.record_time(started.elapsed()));
    poll
}
