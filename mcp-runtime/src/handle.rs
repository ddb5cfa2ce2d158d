//! Changes a server while it runs.

use crate::catalog::{Catalog, Shelf};
use crate::component::{Component, Kind};
use crate::context::Context;
use crate::error::StartError;
use crate::handler::parameter::{Inject, Need};
use crate::hub::{Hub, Topic};
use crate::registry::resolve;
use crate::state::States;
use std::any::Any;
use std::sync::{Arc, OnceLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard, Weak};

/// Adds and removes components while a server runs, and tells clients what has changed. Take it as
/// a parameter, or get one for a background job from [`Server::handle`](crate::Server::handle).
///
/// Notifications reach the clients of every replica. Components are added and removed in this
/// process only.
///
/// ```
/// use mcp_runtime::prelude::*;
///
/// /// Save a note.
/// #[mcp_tool]
/// fn save(id: u32, server: ServerHandle) {
///     server.resource_updated(format!("notes://{id}"));
/// }
/// ```
#[derive(Clone, Default)]
pub struct ServerHandle(Arc<Shared>);

#[derive(Default)]
struct Shared {
    catalog: RwLock<Catalog>,
    hub: Arc<Hub>,
    /// Set at start-up. Weak, because the states hold a handle.
    states: OnceLock<Weak<States>>,
}

impl ServerHandle {
    /// Tells the clients that subscribe to `uri` to read it again.
    pub fn resource_updated(&self, uri: impl AsRef<str>) {
        self.0.hub.announce(&Topic::Resource(uri.as_ref().into()));
    }

    /// Tells clients to list the resources again, as when a `list` function would give others.
    pub fn resources_changed(&self) {
        self.0.hub.announce(&Topic::Resources);
    }

    /// Adds an `#[mcp_tool]` function or a [`Tool`](crate::Tool).
    #[track_caller]
    pub fn add_tool(&self, tool: impl Any) -> Result<(), StartError> {
        self.add(Component::new(resolve(tool, Kind::Tool)?)?, &Topic::Tools)
    }

    /// Adds an `#[mcp_resource]` function or a [`Resource`](crate::Resource).
    #[track_caller]
    pub fn add_resource(&self, resource: impl Any) -> Result<(), StartError> {
        self.add(Component::new(resolve(resource, Kind::Resource)?)?, &Topic::Resources)
    }

    /// Adds an `#[mcp_prompt]` function or a [`Prompt`](crate::Prompt).
    #[track_caller]
    pub fn add_prompt(&self, prompt: impl Any) -> Result<(), StartError> {
        self.add(Component::new(resolve(prompt, Kind::Prompt)?)?, &Topic::Prompts)
    }

    /// Removes a tool, and says whether it was there. Calls in flight go on.
    pub fn remove_tool(&self, name: &str) -> bool {
        self.remove(Shelf::Tools, name, &Topic::Tools)
    }

    /// Removes a resource by its URI or its template, and says whether it was there.
    pub fn remove_resource(&self, uri: &str) -> bool {
        [Shelf::Resources, Shelf::Templates]
            .into_iter()
            .any(|shelf| self.remove(shelf, uri, &Topic::Resources))
    }

    /// Removes a prompt, and says whether it was there.
    pub fn remove_prompt(&self, name: &str) -> bool {
        self.remove(Shelf::Prompts, name, &Topic::Prompts)
    }

    fn add(&self, component: Component, list: &Topic) -> Result<(), StartError> {
        // Before start-up this check is left to start-up.
        if let Some(states) = self.0.states.get().and_then(Weak::upgrade) {
            self.catalog().check_links(&component, Some(&states))?;
        }
        self.catalog_mut().insert(component)?;
        self.0.hub.announce(list);
        Ok(())
    }

    fn remove(&self, shelf: Shelf, key: &str, list: &Topic) -> bool {
        let removed = self.catalog_mut().remove(shelf, key);
        removed.inspect(|_| self.0.hub.announce(list)).is_some()
    }

    pub(crate) fn catalog(&self) -> RwLockReadGuard<'_, Catalog> {
        self.0.catalog.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn catalog_mut(&self) -> RwLockWriteGuard<'_, Catalog> {
        self.0.catalog.write().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn hub(&self) -> &Arc<Hub> {
        &self.0.hub
    }

    pub(crate) fn attach(&self, states: &Arc<States>) {
        states.insert(Injected(self.clone()));
        self.0.states.get_or_init(|| Arc::downgrade(states));
    }
}

/// Keeps our handle apart from one that the author stores as state.
struct Injected(ServerHandle);

impl Inject for ServerHandle {
    fn need() -> Need {
        Need::Handle
    }

    fn inject(context: &Context) -> Option<Self> {
        let Injected(handle) = &*context.state()?;
        Some(handle.clone())
    }
}
