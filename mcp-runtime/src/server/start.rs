//! Checks a server once, and makes it ready to answer.

use super::Server;
use crate::backplane;
use crate::component::Component;
use crate::dispatch::Core;
use crate::error::StartError;
use crate::registry::{Module, Registration};
use crate::seal::Sealer;
use crate::util::BoxFuture;
use rustc_hash::FxHashSet;
use std::sync::Arc;

fn env(name: &str) -> Option<String> {
    std::env::var_os(name).map(|value| value.to_string_lossy().into_owned())
}

impl Server {
    /// Boxed, so that each transport does not get a copy of its code.
    pub(crate) fn start(self) -> BoxFuture<Result<Arc<Core>, StartError>> {
        Box::pin(self.set_up())
    }

    async fn set_up(mut self) -> Result<Arc<Core>, StartError> {
        self.fill_catalog()?;
        self.check_catalog()?;
        let Self { options, setups, secret_keys, redis_url, .. } = self;
        let keys = secret_keys
            .or_else(|| Some(env("MCP_SECRET_KEYS")?.split(',').map(Into::into).collect()));
        let sealer = Sealer::new(&options.info.name, keys.as_deref()).map_err(StartError)?;
        let backplane =
            match redis_url.or_else(|| env("MCP_REDIS_URL")).filter(|_| !options.skip_setup) {
                Some(url) => backplane::connect(&url, &options.info.name, options.limits.tasks)
                    .await
                    .map_err(StartError)?,
                None => backplane::in_memory(options.limits.tasks),
            };
        if backplane.is_shared() && keys.is_none() {
            tracing::warn!(
                "MCP_SECRET_KEYS is not set, so no other replica can continue this one's sessions and questions"
            );
        }
        for setup in setups.into_iter().filter(|_| !options.skip_setup) {
            setup.await?;
        }
        options.handle.attach(&options.states);
        {
            let (catalog, states) =
                (options.handle.catalog(), Some(&*options.states).filter(|_| !options.skip_setup));
            catalog.all().try_for_each(|component| catalog.check_links(component, states))?;
        }
        let core = Core::new(options, sealer, backplane);
        #[cfg(feature = "redis")]
        if core.backplane.is_shared() {
            core.join_replicas().await.map_err(|cause| StartError(cause.to_string()))?;
        }
        Ok(core)
    }

    fn fill_catalog(&mut self) -> Result<(), StartError> {
        self.components.fault.take().map_or(Ok(()), Err)?;
        let explicit = std::mem::take(&mut self.components.definitions);
        let given: FxHashSet<_> =
            explicit.iter().filter_map(|definition| definition.function).collect();
        let automatic = self.automatic.iter().flat_map(|module| module.registrations());
        let automatic = automatic.filter(|entry| !given.contains(&(entry.function)()));
        let mut catalog = self.options.handle.catalog_mut();
        let mut definitions = automatic.map(Registration::definition).chain(explicit);
        definitions.try_for_each(|definition| catalog.insert(Component::new(definition)?))
    }

    /// Says what `server!` has not found.
    fn check_catalog(&self) -> Result<(), StartError> {
        const HOW: &str = "add those of any other module, of lib.rs or of another crate with `.include(…)` and `collect!()`";
        let catalog = self.options.handle.catalog();
        if catalog.all().next().is_none() {
            let advice = match self.automatic {
                Some(Module { path, .. }) => format!(
                    "`server!` takes the annotated functions of `{path}` and the modules below it; {HOW}"
                ),
                None => "add them with `.tool(…)`, or use `server!`, which finds them".into(),
            };
            return Err(StartError(format!(
                "the server `{}` has no tools, resources or prompts: {advice}",
                self.options.info.name
            )));
        }
        // lib.rs has the same module path as main.rs, so leaving it out whole is rarely meant.
        let library = self
            .automatic
            .filter(|module| module.binary.is_some())
            .map(|module| Module { binary: None, ..module });
        let in_library: Vec<_> = library.iter().flat_map(|module| module.registrations()).collect();
        let is_served = |entry: &&Registration| {
            catalog.all().any(|it| it.definition.function == Some((entry.function)()))
        };
        if let Some(entry) = in_library.first().filter(|_| !in_library.iter().any(is_served)) {
            tracing::warn!(
                "the annotated function at {}:{} is not served: `server!` takes only those of main.rs; {HOW}",
                entry.file,
                entry.line
            );
        }
        Ok(())
    }
}
