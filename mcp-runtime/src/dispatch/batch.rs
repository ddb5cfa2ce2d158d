//! JSON-RPC batches, which only 2025-03-26 has.

use super::{Call, Connection};
use crate::protocol::{self, Incoming, Outlet, Reply, RpcError};
use crate::util::lock;
use std::sync::{Arc, Mutex};

/// Gathers the answers of a batch into one array.
struct Gatherer {
    outlet: Arc<dyn Outlet>,
    /// Nothing is written until the last answer, so a slow reader would not bound the array.
    max_bytes: usize,
    state: Mutex<State>,
}

struct State {
    answers: Vec<u8>,
    outstanding: usize,
}

pub(super) fn handle(connection: &Connection, messages: &[&str]) -> Option<Call> {
    if !connection.session.as_ref().is_some_and(|session| session.client().revision.has_batches()) {
        let message = "Only protocol version 2025-03-26 has batches: send each message by itself.";
        return connection.refuse(None, &RpcError::invalid_request(message));
    }
    // One is outstanding until all have been handed out.
    let state = Mutex::new(State { answers: Vec::new(), outstanding: 1 });
    let gatherer = Arc::new(Gatherer {
        outlet: connection.outlet.clone(),
        max_bytes: connection.core.limits().message_bytes,
        state,
    });
    let member = Connection { outlet: gatherer.clone(), ..connection.clone() };
    for message in messages {
        let message = match protocol::parse(message.as_bytes(), connection.core.limits().nesting) {
            Incoming::Batch(_) => Incoming::Invalid {
                id: None,
                error: RpcError::invalid_request("Batches do not nest."),
            },
            message => message,
        };
        if let Incoming::Request(_) | Incoming::Invalid { .. } = message {
            lock(&gatherer.state).outstanding += 1;
        }
        if let Some(call) = member.handle(message) {
            call.spawn();
        }
    }
    gatherer.finish(None);
    None
}

impl Outlet for Gatherer {
    fn send(&self, message: &[u8]) {
        self.outlet.send(message);
    }

    fn finish(&self, reply: Option<Reply<'_>>) {
        let mut state = lock(&self.state);
        let State { answers, outstanding } = &mut *state;
        if let Some(reply) = reply {
            answers.push(if answers.is_empty() { b'[' } else { b',' });
            match reply {
                Reply::Result { id, .. } if answers.len() > self.max_bytes => {
                    let error = &RpcError::unavailable(format!(
                        "This was done, but the batch's results are past the limit of {} bytes.",
                        self.max_bytes
                    ));
                    Reply::Error { id: Some(id), error }.write(answers);
                }
                reply => reply.write(answers),
            }
        }
        *outstanding -= 1;
        if *outstanding == 0 {
            let mut answers = std::mem::take(answers);
            let has_any = !answers.is_empty();
            answers.push(b']');
            self.outlet.finish(has_any.then_some(Reply::Batch(&answers)));
        }
    }

    fn is_congested(&self) -> bool {
        self.outlet.is_congested()
    }

    fn can_stream(&self) -> bool {
        self.outlet.can_stream()
    }

    fn nudge(&self) {
        self.outlet.nudge();
    }
}
