//! The event loops that serve connections, one for each core.
//!
//! Each is a single-threaded runtime under a relay. When its connections have read some calls, the
//! thread steps out of the runtime, runs them, and steps back in to write the answers. So a quick
//! call needs no other thread, and a call that blocks loses the loop to one.

use crate::dispatch::{Call, Finished};
use crate::transport::relay::{self, Source};
use crate::util::lock;
use std::collections::VecDeque;
use std::future::poll_fn;
use std::io;
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};
use tokio::runtime::{Builder, Handle, Runtime};

/// The calls that a loop's connections have read.
#[derive(Default)]
pub(super) struct Jobs(Mutex<Queue>);

#[derive(Default)]
struct Queue {
    calls: VecDeque<Call>,
    waker: Option<Waker>,
    is_stopped: bool,
}

impl Jobs {
    fn change(&self, change: impl FnOnce(&mut Queue)) {
        let mut queue = lock(&self.0);
        change(&mut queue);
        queue.waker.take().into_iter().for_each(Waker::wake);
    }

    pub(super) fn push(&self, call: Call) {
        self.change(|queue| queue.calls.push_back(call));
    }
}

/// A running loop, which stops when this is dropped.
pub(super) struct EventLoop {
    pub(super) runtime: Handle,
    pub(super) jobs: Arc<Jobs>,
}

impl EventLoop {
    pub(super) fn start() -> io::Result<Self> {
        let (runtime, jobs) =
            (Builder::new_current_thread().enable_all().build()?, Arc::<Jobs>::default());
        let event_loop = Self { runtime: runtime.handle().clone(), jobs: jobs.clone() };
        relay::start(
            Turns { runtime, jobs, calls: VecDeque::new(), finished: Vec::new() },
            Handle::current(),
        )?;
        Ok(event_loop)
    }
}

impl Drop for EventLoop {
    fn drop(&mut self) {
        self.jobs.change(|queue| queue.is_stopped = true);
    }
}

struct Turns {
    runtime: Runtime,
    jobs: Arc<Jobs>,
    calls: VecDeque<Call>,
    finished: Vec<Finished>,
}

impl Source for Turns {
    fn next(&mut self) -> Option<Call> {
        if self.calls.is_empty() {
            self.runtime.block_on(poll_fn(|cx| {
                // From inside the runtime, waking a connection takes no system call.
                self.finished.drain(..).for_each(Finished::deliver);
                let mut queue = lock(&self.jobs.0);
                if queue.calls.is_empty() && !queue.is_stopped {
                    queue.waker = Some(cx.waker().clone());
                    return Poll::Pending;
                }
                std::mem::swap(&mut queue.calls, &mut self.calls);
                Poll::Ready(())
            }));
        }
        self.calls.pop_front()
    }

    fn has_backlog(&self) -> bool {
        !(self.calls.is_empty() && self.finished.is_empty())
    }

    fn finish(&mut self, finished: Finished) {
        self.finished.push(finished);
    }
}
