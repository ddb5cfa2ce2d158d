//! Finds annotated functions, and groups them into sets.
//!
//! A macro leaves its function alone and submits an entry that the linker gathers. A function item
//! has a type of its own, so `.tool(f)` finds the entry by `TypeId`.

use crate::component::{Definition, Kind, Location, Prompt, Resource, Tool};
use crate::error::StartError;
use std::any::{Any, TypeId, type_name};
use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

/// What a macro submits for one function.
pub struct Registration {
    /// Where the function stands.
    pub module: Module,
    /// Its file.
    pub file: &'static str,
    /// Its line.
    pub line: u32,
    /// From [`identify`].
    pub function: fn() -> TypeId,
    /// Builds the component.
    pub define: fn() -> Box<Definition>,
}

inventory::collect!(Registration);

/// Stands for a function as a [`Tool`], a [`Resource`] or a [`Prompt`]: it can be several at once.
pub fn identify<Builder: Any, F: Any>(_function: &F) -> TypeId {
    TypeId::of::<(Builder, F)>()
}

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
        let mut found: Vec<_> = self.registrations().collect();
        // Link order varies, and an error should not.
        found.sort_by_key(|entry| (entry.line, entry.file));
        Components {
            collected: found.len(),
            definitions: found.into_iter().map(Registration::definition).collect(),
            fault: None,
        }
    }
}

impl Registration {
    pub(crate) fn definition(&self) -> Box<Definition> {
        let mut definition = (self.define)();
        definition.location = Location { file: self.file, line: self.line };
        definition.function = Some((self.function)());
        definition
    }
}

/// The definition behind an annotated function, or inside a builder.
#[track_caller]
pub(crate) fn resolve<C: Any>(component: C, kind: Kind) -> Result<Box<Definition>, StartError> {
    static BY_TYPE: LazyLock<HashMap<TypeId, &Registration>> = LazyLock::new(|| {
        inventory::iter::<Registration>().map(|entry| ((entry.function)(), entry)).collect()
    });
    fn built<B: Any + Into<Box<Definition>>>(held: &mut dyn Any) -> Option<Box<Definition>> {
        held.downcast_mut::<Option<B>>()?.take().map(Into::into)
    }

    let held = &mut Some(component);
    let definition =
        built::<Tool>(held).or_else(|| built::<Resource>(held)).or_else(|| built::<Prompt>(held));
    let function = match kind {
        Kind::Tool => TypeId::of::<(Tool, C)>(),
        Kind::Resource => TypeId::of::<(Resource, C)>(),
        Kind::Prompt => TypeId::of::<(Prompt, C)>(),
    };
    let definition = definition.or_else(|| Some(BY_TYPE.get(&function)?.definition()));
    let (noun, location) = (kind.noun(), Location::here());
    definition.filter(|definition| definition.kind == kind).ok_or_else(|| {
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
    #[allow(clippy::vec_box, reason = "builders pass them by value, so they are boxed already")]
    pub(crate) definitions: Vec<Box<Definition>>,
    /// How many at the front came from `collect!`. They give way to what is added by hand.
    collected: usize,
    /// Reported at start-up, so that building needs no `?`.
    pub(crate) fault: Option<StartError>,
}

impl Components {
    /// An empty set.
    pub fn new() -> Self {
        Self::default()
    }

    #[track_caller]
    fn with(self, component: impl Any, kind: Kind) -> Self {
        let mut other = Self::new();
        match resolve(component, kind) {
            Ok(definition) => other.definitions.push(definition),
            Err(fault) => other.fault = Some(fault),
        }
        self.include(other)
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

    /// Adds another set. A function that `collect!` put in this one too is served only that way.
    pub fn include(mut self, other: Self) -> Self {
        let given: HashSet<_> = other.definitions.iter().map(|it| it.function).collect();
        let replaced =
            self.definitions.extract_if(..self.collected, |it| given.contains(&it.function));
        self.collected -= replaced.count();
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
