//! What the revisions with a handshake remember of a client.

use super::Core;
use super::answer::Answer;
use super::connection::{Routed, Step};
use super::events::{Event, SessionEvent};
use crate::backplane::Table;
use crate::caller::Caller;
use crate::hub::{Listener, Topic};
use crate::protocol::{ClientInfo, LogLevel, Outlet, Revision, RpcError};
use crate::util::{lock, random_id};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::sync::oneshot;

/// The version of a stored [`Settings`].
const FORMAT: u32 = 1;

pub(crate) struct Session {
    pub(crate) id: Arc<str>,
    /// Its settings live in the backplane, because no one connection holds it.
    pub(super) is_stored: bool,
    state: Mutex<State>,
}

struct State {
    client: Arc<ClientInfo>,
    settings: Settings,
    /// Outlives a stream, so that a client that reconnects hears what it missed.
    listener: Option<Listener>,
    /// Dropping it ends the stream.
    stream: Option<oneshot::Sender<()>>,
}

/// What a client has changed since the handshake.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Settings {
    version: u32,
    /// Counts the changes, so that a late message cannot undo a newer one.
    serial: u64,
    log_level: Option<LogLevel>,
    subscriptions: HashSet<Arc<str>>,
    is_ended: bool,
}

impl State {
    fn follow_settings(&mut self) {
        let resources = self.settings.subscriptions.iter().cloned().map(Topic::Resource);
        if let Some(listener) = &mut self.listener {
            listener.follow(
                [Topic::Tools, Topic::Prompts, Topic::Resources]
                    .into_iter()
                    .chain(resources)
                    .collect(),
            );
        }
    }
}

impl Session {
    /// How long the id of a stored session is good for.
    pub(crate) const LIFETIME: Duration = Duration::from_secs(30 * 24 * 3600);

    fn new(id: Arc<str>, is_stored: bool, client: Option<ClientInfo>) -> Arc<Self> {
        let client = Arc::new(client.unwrap_or_else(|| {
            ClientInfo::new(Revision::LATEST_WITH_HANDSHAKE, &Value::Null, &Value::Null)
        }));
        let state = Mutex::new(State {
            client,
            settings: Settings::default(),
            listener: None,
            stream: None,
        });
        Arc::new(Self { id, is_stored, state })
    }

    /// The session of a connection that lasts.
    pub(crate) fn lasting() -> Arc<Self> {
        Self::new(random_id().into(), false, None)
    }

    pub(crate) fn stored(id: Arc<str>, client: Option<ClientInfo>) -> Arc<Self> {
        Self::new(id, true, client)
    }

    pub(crate) fn client(&self) -> Arc<ClientInfo> {
        lock(&self.state).client.clone()
    }

    pub(super) fn client_and_log_level(&self) -> (Arc<ClientInfo>, Option<LogLevel>) {
        let state = lock(&self.state);
        (state.client.clone(), state.settings.log_level.or(Some(LogLevel::Info)))
    }

    pub(super) fn set_client(&self, client: ClientInfo) {
        lock(&self.state).client = Arc::new(client);
    }

    pub(crate) fn is_ended(&self) -> bool {
        lock(&self.state).settings.is_ended
    }

    /// Sends change notifications to `outlet`, until another stream takes its place or the
    /// session or the server ends.
    pub(crate) fn stream(
        &self,
        core: &Arc<Core>,
        caller: Option<Arc<Caller>>,
        outlet: Arc<dyn Outlet>,
    ) -> impl Future<Output = ()> + use<> {
        let (current, replaced) = oneshot::channel();
        let mut state = lock(&self.state);
        state.stream = Some(current);
        let inbox = state
            .listener
            .get_or_insert_with(|| Listener::new(core.options.handle.hub().clone()))
            .inbox
            .clone();
        state.follow_settings();
        let core = core.clone();
        async move {
            tokio::select! {
                biased;
                _ = replaced => {}
                () = core.pump(&inbox, caller.as_deref(), &*outlet, None) => {}
            }
        }
    }

    fn apply(&self, core: &Core, settings: Settings) {
        let mut state = lock(&self.state);
        if settings.serial <= state.settings.serial {
            return;
        }
        state.settings = settings;
        state.follow_settings();
        if state.settings.is_ended {
            (state.listener, state.stream) = (None, None);
            drop(state);
            core.in_flight.cancel_session(&self.id);
        }
    }

    /// Catches up with what is stored.
    pub(crate) async fn refresh(&self, core: &Core) -> Result<(), RpcError> {
        if let Some((_, settings)) = core.load(Table::Sessions, &self.id, FORMAT).await? {
            self.apply(core, settings);
        }
        Ok(())
    }

    fn edited(
        &self,
        edit: &impl Fn(&mut Settings) -> Result<(), RpcError>,
    ) -> Result<Settings, RpcError> {
        let mut settings = lock(&self.state).settings.clone();
        edit(&mut settings)?;
        Ok(Settings { version: FORMAT, serial: settings.serial + 1, ..settings })
    }

    async fn change(
        &self,
        core: &Core,
        edit: impl Fn(&mut Settings) -> Result<(), RpcError>,
    ) -> Result<(), RpcError> {
        let settings = loop {
            let stored =
                core.load(Table::Sessions, &self.id, FORMAT).await?.map(|(json, settings)| {
                    self.apply(core, settings);
                    json
                });
            let settings = self.edited(&edit)?;
            if core
                .store(Table::Sessions, &self.id, stored.as_deref(), &settings, Self::LIFETIME)
                .await?
            {
                break settings;
            }
        };
        self.apply(core, settings.clone());
        core.publish(Event::Session(SessionEvent::Changed { session: self.id.clone(), settings }))
            .await
    }

    pub(crate) async fn end(&self, core: &Core) -> Result<(), RpcError> {
        self.change(core, Settings::end).await
    }

    /// Ends a session that is not stored.
    pub(crate) fn end_here(&self, core: &Core) {
        _ = self.edited(&Settings::end).map(|ended| self.apply(core, ended));
    }
}

impl Settings {
    fn end(&mut self) -> Result<(), RpcError> {
        *self = Self { is_ended: true, serial: self.serial, ..Self::default() };
        Ok(())
    }
}

impl Core {
    /// Takes on another replica's change. A session's calls may run on here after it was closed.
    pub(crate) fn apply_settings(&self, id: &str, session: Option<&Session>, settings: Settings) {
        match session {
            Some(session) => session.apply(self, settings),
            None if settings.is_ended => self.in_flight.cancel_session(id),
            None => {}
        }
    }
}

impl Routed<'_> {
    fn change(
        &self,
        session: &Arc<Session>,
        edit: impl Fn(&mut Settings) -> Result<(), RpcError> + Send + Sync + 'static,
    ) -> Result<Step, RpcError> {
        // Only HTTP stores sessions.
        if cfg!(feature = "http") && session.is_stored {
            let session = session.clone();
            return self.later(|core, _| async move {
                session.change(&core, edit).await.map(|()| Answer::empty())
            });
        }
        session.apply(self.core, session.edited(&edit)?);
        Ok(Step::Now(Answer::empty()))
    }

    pub(super) fn set_log_level(&self, session: &Arc<Session>) -> Result<Step, RpcError> {
        let level = self.params.required("level")?;
        self.change(session, move |settings| {
            settings.log_level = Some(level);
            Ok(())
        })
    }

    pub(super) fn subscribe(&self, session: &Arc<Session>) -> Result<Step, RpcError> {
        let uri: Arc<str> = self.params.text("uri")?.into();
        self.core.check_resource_scopes(&uri, self.context.caller())?;
        let limit = self.core.limits().subscriptions;
        self.change(session, move |settings| {
            settings.subscriptions.insert(uri.clone());
            super::subscriptions::check_size(settings.subscriptions.iter(), limit)
        })
    }

    pub(super) fn unsubscribe(&self, session: &Arc<Session>) -> Result<Step, RpcError> {
        let uri = self.params.text("uri")?.into_owned();
        self.change(session, move |settings| {
            settings.subscriptions.remove(uri.as_str());
            Ok(())
        })
    }
}
