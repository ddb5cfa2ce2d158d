//! A request that needs time, and the two ways in which a transport can run it.

use super::Core;
use super::answer::{Answer, Target};
use super::in_flight::Place;
use crate::component::Component;
use crate::context::Context;
use crate::handler::body::{Job, catch, poll_caught};
use crate::handler::output::Outcome;
use crate::protocol::{Reply, RpcError, code};
use crate::util::BoxFuture;
use std::future::poll_fn;
use std::sync::Arc;
use std::task::{self, Poll, Waker};
use std::time::{Duration, Instant};
use tracing::Span;

/// A call's place among those in flight, held for as long as any of its work runs.
pub(super) struct Ticket {
    pub(super) core: Arc<Core>,
    pub(super) context: Context,
    /// Boxed, since it is large and nearly always off.
    span: Option<Box<Span>>,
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
            span: (!span.is_none()).then(|| Box::new(span.clone())),
            place,
        }))
    }

    pub(super) fn span(&self) -> &Span {
        static NONE: Span = Span::none();
        self.span.as_deref().unwrap_or(&NONE)
    }

    fn send(&self, answer: Answer) {
        self.core.send(&self.context, answer, self.span());
    }

    fn run_sync(&self, target: Target, job: Job) -> Answer {
        let _span = self.span().enter();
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
            self.context.abort(Some(Reply::Error { id: Some(&self.context.0.id), error: &error }));
        }
    }
}

pub(super) enum Work {
    Sync(Target, Job),
    Async(Polled),
}

pub(super) enum Polled {
    /// A plain async function. Thousands may wait at once, so it is not wrapped in another future.
    Function(Target, BoxFuture<Outcome>),
    /// With the component, if an author's code is inside.
    Other(Option<Arc<Component>>, BoxFuture<Answer>),
}

impl Polled {
    fn component(&self) -> Option<&Component> {
        match self {
            Self::Function(Target { component, .. }, _) | Self::Other(Some(component), _) => {
                Some(component)
            }
            Self::Other(None, _) => None,
        }
    }

    fn poll(
        &mut self,
        ticket: &Ticket,
        cx: &mut task::Context<'_>,
        is_first: bool,
    ) -> Poll<Answer> {
        let _span = ticket.span().enter();
        let started = is_first.then(Instant::now);
        let poll = match self {
            Self::Function(target, future) => poll_caught(future, cx).map(|outcome| {
                ticket.core.settle(target.clone(), outcome, ticket.context.revision())
            }),
            Self::Other(_, future) => future.as_mut().poll(cx),
        };
        if let Some((component, started)) = self.component().zip(started) {
            component.record_time(started.elapsed());
        }
        poll
    }

    fn spawn(mut self, ticket: Arc<Ticket>, mut is_first: bool) {
        // Not an async block, which would be several times the size.
        ticket.core.runtime.clone().spawn(poll_fn(move |cx| {
            if ticket.context.poll_aborted(cx).is_ready() {
                return Poll::Ready(());
            }
            self.poll(&ticket, cx, std::mem::take(&mut is_first)).map(|answer| ticket.send(answer))
        }));
    }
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
            Work::Sync(target, _) => target.component.last_took(),
            Work::Async(polled) => polled.component().map_or(Duration::ZERO, Component::last_took),
        }
    }

    /// Runs it on this thread, which must be free to block. An async function gets one poll here,
    /// and moves to the runtime if it has to wait.
    pub(crate) fn attempt(self) -> Option<Finished> {
        let Self { ticket, work } = self;
        let answer = match work {
            _ if ticket.context.is_cancelled() => return None,
            Work::Sync(target, job) => ticket.run_sync(target, job),
            Work::Async(mut polled) => {
                let cx = &mut task::Context::from_waker(Waker::noop());
                let Poll::Ready(answer) = polled.poll(&ticket, cx, true) else {
                    polled.spawn(ticket, false);
                    return None;
                };
                answer
            }
        };
        Some(Finished(ticket, answer))
    }

    /// Runs it elsewhere.
    pub(crate) fn spawn(self) {
        match self.work {
            Work::Sync(..) => {
                _ = self
                    .ticket
                    .core
                    .runtime
                    .clone()
                    .spawn_blocking(|| self.attempt().map(Finished::deliver))
            }
            Work::Async(polled) => polled.spawn(self.ticket, true),
        }
    }
}
