//! What replicas tell each other, and what they store for each other.

use super::Core;
use super::session::Settings;
use crate::backplane::{Heard, Table, Unavailable};
use crate::caller::Caller;
use crate::hub::{Inbox, Topic};
use crate::protocol::RpcError;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::sync::{Arc, Weak};
use std::time::Duration;

/// A replica shows this often that it is alive.
pub(super) const HEARTBEAT: Duration = Duration::from_secs(1);
const LEASE: Duration = Duration::from_secs(5);

/// Travels as the JSON `[sender, event]`. A replica ignores an event that it does not know.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Event {
    Changed(Vec<Topic>),
    Cancel {
        session: Arc<str>,
        id: String,
    },
    Reply {
        session: Arc<str>,
        id: u64,
        outcome: Result<Value, String>,
    },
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

impl From<Unavailable> for RpcError {
    fn from(cause: Unavailable) -> Self {
        Self::unavailable(format!("This cannot be done now: {cause}."))
    }
}

impl Core {
    /// A stored record, with the text to give to [`store`](Self::store) in its place.
    pub(super) async fn load<T: DeserializeOwned>(
        &self,
        table: Table,
        key: &str,
        format: u32,
    ) -> Result<Option<(String, T)>, RpcError> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let Some(json) = self.backplane.get(table, key).await? else {
            return Ok(None);
        };
        let is_known =
            serde_json::from_str(&json).is_ok_and(|Versioned { version }| version == format);
        match serde_json::from_str(&json) {
            Ok(record) if is_known => Ok(Some((json, record))),
            _ => Err(RpcError::unavailable(
                "This was stored in a format that this version of the server does not know.",
            )),
        }
    }

    /// False if the record is no longer `previous`.
    pub(super) async fn store(
        &self,
        table: Table,
        key: &str,
        previous: Option<&str>,
        record: &(impl Serialize + Sync),
        ttl: Duration,
    ) -> Result<bool, RpcError> {
        let json = serde_json::to_string(record).expect("plain data serialises");
        Ok(self
            .backplane
            .swap(table, key, previous, &json, ttl)
            .await?)
    }

    /// Without the feature this is a constant, and the linker drops all that depends on it.
    pub(crate) fn has_replicas(&self) -> bool {
        cfg!(feature = "redis") && self.backplane.is_shared()
    }

    /// Tells the other replicas, if there are any.
    pub(crate) async fn publish(&self, event: Event) -> Result<(), RpcError> {
        if self.has_replicas() {
            self.backplane
                .publish(
                    serde_json::to_string(&(&self.replica, event)).expect("plain data serialises"),
                )
                .await?;
        }
        Ok(())
    }

    pub(super) fn publish_soon(self: &Arc<Self>, event: Event) {
        if self.has_replicas() {
            let core = self.clone();
            self.runtime.spawn(async move {
                core.publish(event)
                    .await
                    .inspect_err(|error| tracing::warn!("{error}"))
            });
        }
    }

    /// Acts on an event here. True if that was all there was to do.
    pub(super) fn apply(&self, event: Event) -> bool {
        match event {
            Event::Cancel { session, id } => return self.in_flight.cancel(&session, &id),
            Event::Reply {
                session,
                id,
                outcome,
            } => return self.replies.deliver(session, id, outcome),
            Event::TaskChanged(id) => return self.tasks.wake(&id),
            Event::Changed(topics) => topics
                .iter()
                .for_each(|topic| self.options.handle.hub().deliver(topic)),
            Event::Session(event) => _ = self.on_session_event.get().map(|hear| hear(event)),
        }
        false
    }

    pub(crate) async fn join_replicas(self: &Arc<Self>) -> Result<(), Unavailable> {
        let core = Arc::downgrade(self);
        self.backplane
            .subscribe(Box::new(move |heard| {
                _ = core.upgrade().map(|core| core.hear(heard))
            }))
            .await?;
        // During an outage the replica starts anyway, and `keep_lease` goes on trying.
        _ = self.renew_lease().await;
        let outbound = self
            .options
            .handle
            .hub()
            .outbound
            .get_or_init(Arc::default)
            .clone();
        self.runtime
            .spawn(pass_changes_on(Arc::downgrade(self), outbound));
        self.runtime.spawn(keep_lease(Arc::downgrade(self)));
        Ok(())
    }

    fn hear(&self, heard: Heard) {
        match heard {
            Heard::Message(json) => match serde_json::from_str::<(String, Event)>(&json) {
                Ok((sender, event)) if sender != self.replica => _ = self.apply(event),
                _ => {}
            },
            Heard::Gap => {
                self.options.handle.hub().deliver_everything();
                self.replies
                    .fail_all("its answer may have been lost between replicas. Call again.");
                self.apply(Event::Session(SessionEvent::Missed));
            }
        }
    }

    async fn renew_lease(&self) -> Result<(), Unavailable> {
        if !self
            .backplane
            .swap(Table::Leases, &self.replica, Some("1"), "1", LEASE)
            .await?
        {
            self.backplane
                .swap(Table::Leases, &self.replica, None, "1", LEASE)
                .await?;
        }
        Ok(())
    }
}

async fn keep_lease(core: Weak<Core>) {
    loop {
        tokio::time::sleep(HEARTBEAT).await;
        let Some(core) = core.upgrade() else { return };
        if let Err(cause) = core.renew_lease().await {
            core.replies.fail_all(&format!(
                "its answer cannot pass between replicas: {cause}."
            ));
        }
    }
}

/// Changes wait in `outbound` for as long as they cannot be sent.
async fn pass_changes_on(core: Weak<Core>, outbound: Arc<Inbox>) {
    loop {
        let changed = Event::Changed(outbound.take().await);
        loop {
            let Some(core) = core.upgrade() else { return };
            if core.publish(changed.clone()).await.is_ok() {
                break;
            }
            tokio::time::sleep(HEARTBEAT).await;
        }
    }
}
