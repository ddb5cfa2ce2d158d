//! The calls that are running: counted against the limits, and found again to be cancelled.

use crate::context::Context;
use crate::limits::Limits;
use crate::protocol::RpcError;
use crate::util::lock;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::collections::hash_map::Entry;
use std::hash::BuildHasher;
use std::sync::Mutex;

/// A hash of session and request id. A call that has no session, or whose client has reused
/// the id, gets any free place.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Place(u64);

impl Place {
    fn of(session: &str, id: &str) -> Self {
        Self(FxBuildHasher.hash_one((session, id)))
    }
}

#[derive(Default)]
pub(super) struct InFlight(Mutex<Table>);

#[derive(Default)]
struct Table {
    calls: FxHashMap<Place, (Context, usize)>,
    bytes: usize,
    serial: u64,
}

impl InFlight {
    pub(super) fn admit(
        &self,
        context: &Context,
        bytes: usize,
        limits: &Limits,
    ) -> Result<Place, RpcError> {
        let mut wanted =
            context.0.origin.session.as_deref().map(|session| Place::of(session, &context.0.id));
        let mut table = lock(&self.0);
        let busy = |limit, unit| {
            RpcError::unavailable(format!(
                "The server is at its limit of {limit} {unit} in flight. Try again later."
            ))
        };
        if table.calls.len() >= limits.calls {
            return Err(busy(limits.calls, "calls"));
        }
        if table.bytes + bytes > limits.bytes_in_flight() {
            return Err(busy(limits.bytes_in_flight(), "bytes of calls"));
        }
        table.bytes += bytes;
        loop {
            table.serial += 1;
            let place = wanted.take().unwrap_or(Place(table.serial));
            if let Entry::Vacant(free) = table.calls.entry(place) {
                free.insert((context.clone(), bytes));
                return Ok(place);
            }
        }
    }

    pub(super) fn release(&self, place: Place) {
        let mut table = lock(&self.0);
        if let Some((_, bytes)) = table.calls.remove(&place) {
            table.bytes -= bytes;
        }
    }

    /// False if no such call runs here.
    pub(super) fn cancel(&self, session: &str, id: &str) -> bool {
        let is_meant = |context: &&Context| {
            *context.0.id == *id
                && context.0.origin.session.as_deref() == Some(session)
                && !context.is_closed()
        };
        let table = lock(&self.0);
        // A task, or work that outlasts its answer, may hold the place of a call that reuses its id.
        let candidates = table.calls.get(&Place::of(session, id)).into_iter();
        let found = candidates
            .chain(table.calls.values())
            .map(|(context, _)| context)
            .find(is_meant)
            .cloned();
        drop(table);
        found.inspect(|context| context.abort(None)).is_some()
    }

    pub(super) fn cancel_session(&self, session: &str) {
        let is_of_session =
            |context: &Context| context.0.origin.session.as_deref() == Some(session);
        self.unanswered().into_iter().filter(is_of_session).for_each(|context| context.abort(None));
    }

    pub(super) fn unanswered(&self) -> Vec<Context> {
        lock(&self.0)
            .calls
            .values()
            .map(|(context, _)| context)
            .filter(|it| !it.is_closed())
            .cloned()
            .collect()
    }
}
