//! The streams that a session's client can take up again with `Last-Event-ID`, on the replica that
//! began them.

use super::body::Events;
use super::exchange::Exchange;
use crate::util::{lock, random};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

const MAX_STREAMS: usize = 1024;
const MAX_BYTES: usize = 64 << 20;
/// How long a stream is kept after its call has ended.
const KEPT: Duration = Duration::from_secs(60);

pub(super) struct Resumable(Mutex<Streams>);

struct Streams {
    /// Oldest first, each with its session.
    by_id: BTreeMap<u64, (Arc<str>, Arc<Exchange>)>,
    next_id: u64,
}

impl Resumable {
    pub(super) fn new() -> Self {
        // A random start keeps the ids of replicas apart.
        Self(Mutex::new(Streams {
            by_id: BTreeMap::new(),
            next_id: u64::from_le_bytes(random()) >> 1,
        }))
    }

    /// Returns the stream's id.
    pub(super) fn keep(&self, session: Arc<str>, exchange: Arc<Exchange>) -> u64 {
        let mut streams = lock(&self.0);
        if streams.by_id.len() >= MAX_STREAMS {
            streams.by_id.pop_first();
        }
        streams.next_id += 1;
        let id = streams.next_id;
        streams.by_id.insert(id, (session, exchange));
        id
    }

    pub(super) fn resume(&self, session: &str, last_event_id: &str) -> Option<Events> {
        let (id, last) = last_event_id.split_once('-')?;
        let (id, last) = (id.parse().ok()?, last.parse().ok()?);
        let (_, exchange) = lock(&self.0)
            .by_id
            .get(&id)
            .filter(|(owner, _)| **owner == *session)?
            .clone();
        let reader = exchange.rewind(last);
        Some(Events::new(exchange, ()).resumable(id, reader))
    }

    pub(super) fn sweep(&self) {
        let (streams, mut total) = (&mut lock(&self.0).by_id, 0);
        let mut is_spent = |exchange: &Exchange| {
            let (bytes, ended_at) = exchange.survey();
            total += bytes;
            total > MAX_BYTES || ended_at.is_some_and(|at| at.elapsed() > KEPT)
        };
        let spent: Vec<u64> = streams
            .iter()
            .rev()
            .filter(|(_, (_, exchange))| is_spent(exchange))
            .map(|(id, _)| *id)
            .collect();
        spent.iter().for_each(|id| _ = streams.remove(id));
    }
}
