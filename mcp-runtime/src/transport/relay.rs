//! Runs quick calls on the thread that read them, yet lets no call stall the others.
//!
//! Handing a call to another thread costs more than a quick call itself. So the transport's thread
//! runs the call, but first lays its whole state down in a slot. If the state is still there a tick
//! later, a watchdog starts a new thread that picks it up and goes on; the old thread finishes its
//! call and ends. The slot is behind a mutex, so only ever one thread has the state.

use crate::dispatch::{Call, Finished};
use crate::util::lock;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{io, thread};
use tokio::runtime::Handle;

/// A call holds up others for one or two of these at most.
const TICK: Duration = Duration::from_millis(1);
/// The watchdog sleeps after this many ticks with no call, so that an idle server stays idle.
const IDLE_TICKS: u32 = 20;
/// A call that is expected to take longer does not run while others wait behind it.
const QUICK: Duration = Duration::from_micros(50);
/// For this long after a takeover, no call runs while others wait: the next may block too.
const WARY: Duration = Duration::from_millis(50);

/// A transport's loop.
pub(super) trait Source: Send + 'static {
    /// Blocks until there is a call. `None` ends the loop.
    fn next(&mut self) -> Option<Call>;

    /// Whether other requests are known to wait behind the last call.
    fn has_backlog(&self) -> bool;

    fn finish(&mut self, finished: Finished);
}

struct Relay {
    runtime: Handle,
    slot: Mutex<Slot>,
    stirred: Condvar,
}

#[derive(Default)]
struct Slot {
    lent: Option<Box<dyn Source>>,
    turn: u64,
    watchdog: Watchdog,
}

#[derive(Default, PartialEq)]
enum Watchdog {
    #[default]
    Unborn,
    Awake,
    Asleep,
    Dismissed,
}

/// Runs `source` on a thread of its own.
pub(super) fn start(source: impl Source, runtime: Handle) -> io::Result<()> {
    let relay = Arc::new(Relay { runtime, slot: Mutex::default(), stirred: Condvar::new() });
    spawn("mcp-loop", move || relay.drive(Box::new(source), None))
}

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    thread::Builder::new().name(name.into()).spawn(work).map(drop)
}

impl Relay {
    fn drive(self: Arc<Self>, mut source: Box<dyn Source>, mut taken_over_at: Option<Instant>) {
        // With the handle entered but no task running, a body may spawn, block, or `block_on`.
        let _runtime = self.runtime.enter();
        while let Some(call) = source.next() {
            taken_over_at = taken_over_at.filter(|at| at.elapsed() < WARY);
            let expected = call.expected_time();
            if expected > TICK
                || ((expected > QUICK || taken_over_at.is_some()) && source.has_backlog())
            {
                call.spawn();
                continue;
            }
            let turn = self.lend(source);
            let finished = call.attempt();
            let Some(reclaimed) = self.reclaim(turn) else {
                return finished.into_iter().for_each(Finished::deliver);
            };
            source = reclaimed;
            finished.into_iter().for_each(|finished| source.finish(finished));
        }
        lock(&self.slot).watchdog = Watchdog::Dismissed;
        self.stirred.notify_one();
    }

    fn lend(self: &Arc<Self>, source: Box<dyn Source>) -> u64 {
        let mut slot = lock(&self.slot);
        slot.lent = Some(source);
        slot.turn += 1;
        if slot.watchdog == Watchdog::Asleep {
            slot.watchdog = Watchdog::Awake;
            self.stirred.notify_one();
        } else if slot.watchdog == Watchdog::Unborn {
            let relay = self.clone();
            if spawn("mcp-watchdog", move || relay.watch()).is_ok() {
                slot.watchdog = Watchdog::Awake;
            }
        }
        slot.turn
    }

    fn reclaim(&self, turn: u64) -> Option<Box<dyn Source>> {
        let mut slot = lock(&self.slot);
        if slot.turn == turn { slot.lent.take() } else { None }
    }

    fn watch(self: Arc<Self>) {
        let (mut slot, mut idle_ticks) = (lock(&self.slot), 0);
        while slot.watchdog != Watchdog::Dismissed {
            let turn = slot.turn;
            drop(slot);
            thread::sleep(TICK);
            slot = lock(&self.slot);
            idle_ticks = if slot.turn == turn && slot.lent.is_none() { idle_ticks + 1 } else { 0 };
            if slot.turn == turn && slot.lent.is_some() {
                // The new thread takes the state itself. If none can be made, the next tick tries again.
                let relay = self.clone();
                _ = spawn("mcp-loop", move || {
                    _ = relay.reclaim(turn).map(|source| relay.drive(source, Some(Instant::now())))
                });
            } else if idle_ticks >= IDLE_TICKS && slot.watchdog == Watchdog::Awake {
                slot.watchdog = Watchdog::Asleep;
                slot = self
                    .stirred
                    .wait_while(slot, |slot| slot.watchdog == Watchdog::Asleep)
                    .unwrap_or_else(PoisonError::into_inner);
            }
        }
    }
}
