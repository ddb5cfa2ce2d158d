//! What one replica has to tell the others.

use super::Core;
use super::session::Settings;
use crate::caller::Caller;
use crate::hub::Topic;
use crate::protocol::RpcError;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::sync::Arc;
use std::time::Duration;

/// A replica shows this often that it is alive.
pub(super) const HEARTBEAT: Duration = Duration::from_secs(1);

/// Travels as the JSON `[sender, event]`. A replica ignores an event that it does not know.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Event {
    Changed(Vec<Topic>),
    Cancel { session: Arc<str>, id: String },
    Reply { session: Arc<str>, id: u64, outcome: Result<Value, String> },
    TaskChanged(String),
    Session(SessionEvent),
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum SessionEvent {
    Changed {
        session: Arc<str>,
        settings: Settings,
    },
    /// A message for an HTTP+SSE connection that another replica holds.
    Posted {
        session: Arc<str>,
        caller: Option<Arc<Caller>>,
        message: String,
    },
    /// Any session may have changed unheard.
    Missed,
}

impl Core {
    /// Tells the other replicas, if there are any.
    #[cfg_attr(not(feature = "redis"), allow(unused_variables))]
    pub(crate) async fn publish(&self, event: Event) -> Result<(), RpcError> {
        #[cfg(feature = "redis")]
        if self.backplane.is_shared() {
            let message =
                serde_json::to_string(&(&self.replica, event)).expect("plain data serialises");
            self.backplane.publish(message).await?;
        }
        Ok(())
    }

    pub(super) fn publish_soon(self: &Arc<Self>, event: Event) {
        if cfg!(feature = "redis") && self.backplane.is_shared() {
            let core = self.clone();
            self.runtime.spawn(async move {
                core.publish(event).await.inspect_err(|error| tracing::warn!("{error}"))
            });
        }
    }

    /// Acts on an event here. True if that was all there was to do.
    pub(super) fn apply(&self, event: Event) -> bool {
        match event {
            Event::Cancel { session, id } => return self.in_flight.cancel(&session, &id),
            Event::Reply { session, id, outcome } => {
                return self.replies.deliver(session, id, outcome);
            }
            Event::TaskChanged(id) => return self.tasks.wake(&id),
            Event::Changed(topics) => {
                topics.iter().for_each(|topic| self.options.handle.hub().deliver(topic))
            }
            Event::Session(event) => _ = self.on_session_event.get().map(|hear| hear(event)),
        }
        false
    }
}
