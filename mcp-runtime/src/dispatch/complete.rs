//! `completion/complete`: suggestions for a prompt's argument or a template's variable.

use super::answer::Answer;
use super::connection::{Routed, Step};
use crate::catalog::Shelf;
use crate::handler::callback::Partial;
use crate::protocol::RpcError;
use crate::util::excerpt;
use serde::Deserialize;
use std::collections::BTreeMap;

/// The protocol's limit.
const MAX_VALUES: usize = 100;

#[derive(Deserialize)]
#[serde(tag = "type")]
enum Reference {
    #[serde(rename = "ref/prompt")]
    Prompt { name: String },
    #[serde(rename = "ref/resource")]
    Resource { uri: String },
}

#[derive(Deserialize)]
struct Argument {
    name: String,
    value: String,
}

#[derive(Default, Deserialize)]
struct Others {
    #[serde(default)]
    arguments: BTreeMap<String, String>,
}

impl Routed<'_> {
    pub(super) fn complete(&self) -> Result<Step, RpcError> {
        let (name, shelves): (_, &[Shelf]) = match self.params.required("ref")? {
            Reference::Prompt { name } => (name, &[Shelf::Prompts]),
            Reference::Resource { uri } => (uri, &[Shelf::Templates, Shelf::Resources]),
        };
        let argument: Argument = self.params.required("argument")?;
        let others: Others = self.params.optional("context")?.unwrap_or_default();
        let component = shelves
            .iter()
            .find_map(|shelf| self.core.options.handle.catalog().shelf(*shelf).get(&name).cloned());
        let component = component
            .filter(|component| component.admits(self.context.caller()))
            .ok_or_else(|| {
                RpcError::invalid_params(format!(
                    "There is nothing called {:?} to complete.",
                    excerpt(&name)
                ))
            })?;

        self.later(|core, context| async move {
            let partial = Partial { text: argument.value, others: others.arguments };
            let completer = component
                .definition
                .signature
                .completers
                .iter()
                .find(|(name, _)| *name == argument.name);
            let values = match completer {
                Some((_, completer)) => completer
                    .call(partial, &context)
                    .await
                    .map_err(|error| core.internal_error(&component, error))?,
                None => {
                    let parameter = component
                        .parameters
                        .list()
                        .iter()
                        .find(|parameter| parameter.name() == argument.name);
                    partial.among(parameter.into_iter().flat_map(|parameter| parameter.choices()))
                }
            };
            Ok(Answer::with(|result| {
                result.object("completion", |completion| {
                    completion.value("values", &values[..values.len().min(MAX_VALUES)]);
                    completion.value("total", &values.len());
                    completion.value("hasMore", &(values.len() > MAX_VALUES));
                });
            }))
        })
    }
}
