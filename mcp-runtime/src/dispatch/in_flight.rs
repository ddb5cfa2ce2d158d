//! The calls that are running: counted against the limits, and found again to be cancelled.

use crate::context::Context;
use crate::limits::Limits;
use crate::protocol::RpcError;
use crate::util::lock;
use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Mutex;

/// A hash of session and request id, then a serial number, since a client may reuse an id.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place(u64, u64);

#[derive(Default)]
pub(super) struct InFlight {
    hasher: RandomState,
    table: Mutex<Table>,
}

#[derive(Default)]
struct Table {
    calls: BTreeMap<Place, (Context, usize)>,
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
        let hash = self
            .hasher
            .hash_one((context.0.origin.session.as_deref(), &*context.0.id));
        let mut table = lock(&self.table);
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
        table.serial += 1;
        let place = Place(hash, table.serial);
        table.calls.insert(place, (context.clone(), bytes));
        Ok(place)
    }

    pub(super) fn release(&self, place: Place) {
        let mut table = lock(&self.table);
        if let Some((_, bytes)) = table.calls.remove(&place) {
            table.bytes -= bytes;
        }
    }

    /// False if no such call runs here.
    pub(super) fn cancel(&self, session: &str, id: &str) -> bool {
        let hash = self.hasher.hash_one((Some(session), id));
        let found: Vec<Context> = lock(&self.table)
            .calls
            .range(Place(hash, 0)..=Place(hash, u64::MAX))
            .map(|(_, (context, _))| context.clone())
            .filter(|context| {
                context.0.origin.session.as_deref() == Some(session) && *context.0.id == *id
            })
            .collect();
        found.iter().for_each(|context| context.abort(None));
        !found.is_empty()
    }

    pub(super) fn cancel_session(&self, session: &str) {
        let is_of_session =
            |context: &Context| context.0.origin.session.as_deref() == Some(session);
        self.unanswered()
            .into_iter()
            .filter(is_of_session)
            .for_each(|context| context.abort(None));
    }

    pub(super) fn unanswered(&self) -> Vec<Context> {
        lock(&self.table)
            .calls
            .values()
            .map(|(context, _)| context)
            .filter(|it| !it.is_closed())
            .cloned()
            .collect()
    }
}
