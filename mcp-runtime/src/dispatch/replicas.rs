//! Takes part in a group of replicas: hears their events, passes ours on, and shows that we live.

use super::Core;
use super::events::{Event, HEARTBEAT, SessionEvent};
use crate::backplane::{Heard, Table, Unavailable};
use crate::hub::Inbox;
use std::sync::{Arc, Weak};
use std::time::Duration;

const LEASE: Duration = Duration::from_secs(5);

impl Core {
    pub(crate) async fn join_replicas(self: &Arc<Self>) -> Result<(), Unavailable> {
        let core = Arc::downgrade(self);
        self.backplane
            .subscribe(Box::new(move |heard| _ = core.upgrade().map(|core| core.hear(heard))))
            .await?;
        // During an outage the replica starts anyway, and `keep_lease` goes on trying.
        _ = self.renew_lease().await;
        let outbound = self.options.handle.hub().outbound.get_or_init(Arc::default).clone();
        self.runtime.spawn(pass_changes_on(Arc::downgrade(self), outbound));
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
        if !self.backplane.swap(Table::Leases, &self.replica, Some("1"), "1", LEASE).await? {
            self.backplane.swap(Table::Leases, &self.replica, None, "1", LEASE).await?;
        }
        Ok(())
    }
}

async fn keep_lease(core: Weak<Core>) {
    loop {
        tokio::time::sleep(HEARTBEAT).await;
        let Some(core) = core.upgrade() else { return };
        if let Err(cause) = core.renew_lease().await {
            core.replies.fail_all(&format!("its answer cannot pass between replicas: {cause}."));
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
