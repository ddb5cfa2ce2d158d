//! Finds annotated functions, and groups them into sets.
//!
//! A macro leaves its function alone and submits an entry that the linker gathers. A function item
//! has a type of its own, so `.tool(f)` finds the entry by `TypeId`.

use crate::component::{Definition, Kind, Location, Prompt, Resource, Tool};
use crate::error::StartError;
use std::any::{Any, TypeId, type_name};
use std::collections::HashMap;
use std::sync::LazyLock;

/// What a macro submits for one function.
pub struct Registration {
    /// Where the function stands.
    pub module: Module,
    /// Its file.
    pub file: &'static str,
    /// Its line.
    pub line: u32,
    /// The type of the function item.
    pub function: fn() -> TypeId,
    /// Builds the component.
    pub define: fn() -> Box<Definition>,
}

inventory::collect!(Registration);

/// A module of one compilation target.
#[derive(Clone, Copy)]
pub struct Module {
    /// As `module_path!` gives it.
    pub path: &'static str,
    /// Tells `main.rs` from `lib.rs`, which share one module path.
    pub binary: Option<&'static str>,
}

impl Module {
    pub(crate) fn registrations(self) -> impl Iterator<Item = &'static Registration> {
        inventory::iter::<Registration>().filter(move |Registration { module, .. }| {
            let below = module.path.strip_prefix(self.path);
            module.binary == self.binary
                && below.is_some_and(|below| below.is_empty() || below.starts_with("::"))
        })
    }

    /// `collect!()`
    pub fn collect(self) -> Components {
        Components {
            definitions: self.registrations().map(Registration::definition).collect(),
            fault: None,
        }
    }
}

impl Registration {
    pub(crate) fn definition(&self) -> Box<Definition> {
        let mut definition = (self.define)();
        definition.location = Location {
            file: self.file,
            line: self.line,
        };
        definition.function = Some((self.function)());
        definition
    }
}

/// The definition behind an annotated function, or inside a builder.
#[track_caller]
pub(crate) fn resolve<C: Any>(component: C, kind: Kind) -> Result<Box<Definition>, StartError> {
    static BY_TYPE: LazyLock<HashMap<TypeId, &Registration>> = LazyLock::new(|| {
        inventory::iter::<Registration>()
            .map(|entry| ((entry.function)(), entry))
            .collect()
    });
    fn built<B: Any + Into<Box<Definition>>>(held: &mut dyn Any) -> Option<Box<Definition>> {
        held.downcast_mut::<Option<B>>()?.take().map(Into::into)
    }

    let held = &mut Some(component);
    let definition = built::<Tool>(held)
        .or_else(|| built::<Resource>(held))
        .or_else(|| built::<Prompt>(held));
    let definition = definition.or_else(|| Some(BY_TYPE.get(&TypeId::of::<C>())?.definition()));
    let (noun, location) = (kind.noun(), Location::here());
    definition
        .filter(|definition| definition.kind == kind)
        .ok_or_else(|| {
            StartError(format!(
                "`{}`, added at {location}, is not a {noun}: put #[mcp_{noun}] on the function",
                type_name::<C>()
            ))
        })
}

/// A set of tools, resources and prompts, for [`Server::include`](crate::Server::include) or
/// [`Server::mount`](crate::Server::mount). A library makes one with [`collect!`](crate::collect).
#[derive(Default)]
pub struct Components {
    #[allow(
        clippy::vec_box,
        reason = "builders pass them by value, so they are boxed already"
    )]
    pub(crate) definitions: Vec<Box<Definition>>,
    /// Reported at start-up, so that building needs no `?`.
    pub(crate) fault: Option<StartError>,
}

impl Components {
    /// An empty set.
    pub fn new() -> Self {
        Self::default()
    }

    #[track_caller]
    fn with(mut self, component: impl Any, kind: Kind) -> Self {
        match resolve(component, kind) {
            Ok(definition) => self.definitions.push(definition),
            Err(fault) => _ = self.fault.get_or_insert(fault),
        }
        self
    }

    /// Adds an `#[mcp_tool]` function or a [`Tool`].
    #[track_caller]
    pub fn tool(self, tool: impl Any) -> Self {
        self.with(tool, Kind::Tool)
    }

    /// Adds an `#[mcp_resource]` function or a [`Resource`].
    #[track_caller]
    pub fn resource(self, resource: impl Any) -> Self {
        self.with(resource, Kind::Resource)
    }

    /// Adds an `#[mcp_prompt]` function or a [`Prompt`].
    #[track_caller]
    pub fn prompt(self, prompt: impl Any) -> Self {
        self.with(prompt, Kind::Prompt)
    }

    /// Adds another set.
    pub fn include(mut self, other: Self) -> Self {
        self.definitions.extend(other.definitions);
        self.fault = self.fault.or(other.fault);
        self
    }

    /// Adds another set, with `prefix_` before each name. URIs stay as they are, because the
    /// set's own code links to them.
    pub fn mount(self, prefix: &str, mut other: Self) -> Self {
        for definition in &mut other.definitions {
            definition.name = format!("{prefix}_{}", definition.name).into();
        }
        self.include(other)
    }
}
