//! Tools, resources and prompts: how they are built, checked and listed.

mod builder;
mod definition;
mod listing;

pub use builder::{Prompt, Resource, Tool};
pub use definition::{Definition, TaskUse};
pub(crate) use definition::{Kind, Location};

use crate::caller::Caller;
use crate::error::StartError;
use crate::handler::parameter::Need;
use crate::protocol::{APP_MIME_TYPE, Revision};
use crate::schema::{self, OutputSchema, Parameters};
use crate::uri_template::UriTemplate;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

/// A definition that has been checked and compiled.
pub(crate) struct Component {
    pub(crate) definition: Box<Definition>,
    pub(crate) parameters: Parameters,
    pub(crate) output: Option<OutputSchema>,
    /// `None` unless this is a resource with variables.
    pub(crate) template: Option<UriTemplate>,
    pub(crate) asks: bool,
    /// The HTTP headers that mirror arguments, each with its argument's path.
    pub(crate) mirrored: Vec<(String, Vec<String>)>,
    /// Its entry in a list, written once for each revision.
    listings: [OnceLock<Box<[u8]>>; Revision::ALL.len()],
    /// How long it last kept its thread, which decides where it runs next.
    last_micros: AtomicU32,
}

impl Component {
    pub(crate) fn new(mut definition: Box<Definition>) -> Result<Self, StartError> {
        let arguments = std::mem::take(&mut definition.signature.arguments);
        let blame = |fault: String| StartError(format!("{definition}: {fault}"));
        definition.check().map_err(blame)?;
        let template =
            definition.uri.as_deref().map(UriTemplate::parse).transpose().map_err(blame)?;
        let parameters = Parameters::compile(arguments, definition.allow_unknown).map_err(blame)?;
        let input_schema =
            definition.input_schema.as_deref().unwrap_or_else(|| parameters.input_schema());
        let mut mirrored = Vec::new();
        if input_schema.contains("\"x-mcp-header\"") {
            find_mirrored(
                &serde_json::from_str(input_schema).unwrap_or_default(),
                &[],
                &mut mirrored,
            );
        }
        Ok(Self {
            parameters,
            mirrored,
            output: definition.signature.shape.schema.map(schema::output_schema),
            template: template.filter(|template| !template.is_fixed()),
            asks: definition.signature.needs.contains(&Need::Questions),
            listings: Default::default(),
            last_micros: AtomicU32::new(0),
            definition,
        })
    }

    /// What a client calls it by: a resource's URI, or else the name.
    pub(crate) fn key(&self) -> &str {
        self.definition.uri.as_deref().unwrap_or(&self.definition.name)
    }

    pub(crate) fn admits(&self, caller: Option<&Caller>) -> bool {
        self.definition
            .scopes
            .iter()
            .all(|scope| caller.is_some_and(|caller| caller.has_scope(scope)))
    }

    pub(crate) fn input_schema(&self) -> &str {
        self.definition.input_schema.as_deref().unwrap_or_else(|| self.parameters.input_schema())
    }

    pub(crate) fn mime_type(&self) -> Option<&str> {
        let of_app = self.key().starts_with("ui://").then_some(APP_MIME_TYPE);
        self.definition.mime_type.as_deref().or(of_app).or(self
            .definition
            .signature
            .shape
            .mime_type)
    }

    pub(crate) fn can_complete(&self) -> bool {
        let has_choices =
            || self.parameters.list().iter().any(|parameter| !parameter.choices().is_empty());
        self.definition.kind != Kind::Tool
            && (!self.definition.signature.completers.is_empty() || has_choices())
    }

    pub(crate) fn last_took(&self) -> Duration {
        Duration::from_micros(self.last_micros.load(Ordering::Relaxed).into())
    }

    pub(crate) fn record_time(&self, took: Duration) {
        self.last_micros.store(took.as_micros().try_into().unwrap_or(u32::MAX), Ordering::Relaxed);
    }
}

fn find_mirrored(
    schema: &serde_json::Value,
    path: &[String],
    found: &mut Vec<(String, Vec<String>)>,
) {
    found.extend(
        schema["x-mcp-header"].as_str().map(|name| (format!("Mcp-Param-{name}"), path.to_vec())),
    );
    for (key, property) in schema["properties"].as_object().into_iter().flatten() {
        find_mirrored(property, &[path, std::slice::from_ref(key)].concat(), found);
    }
}
