//! The schema of what a tool returns.

use schemars::generate::Contract;
use serde_json::{Value, json};

use super::portable::{make_portable, portable_definitions};
use super::type_info::{Object, TypeInfo, list, text};

pub(crate) struct OutputSchema {
    /// Describes the value as it is.
    pub plain: String,
    /// Describes `{"result": value}`, if the value is not always an object.
    pub wrapped: Option<String>,
}

pub(crate) fn output_schema(ty: TypeInfo) -> OutputSchema {
    let (mut schema, definitions) = ty.schema(Contract::Serialize);
    make_portable(&mut schema, &Contract::Serialize);
    let definitions =
        (!definitions.is_empty()).then(|| portable_definitions(definitions, &Contract::Serialize));
    let finish = |mut root: Value| {
        if let Some(definitions) = &definitions {
            root["$defs"] = definitions.clone();
        }
        root.to_string()
    };
    let wrapped = if is_always_object(&schema) {
        schema.insert("type".into(), "object".into());
        None
    } else {
        Some(finish(
            json!({ "type": "object", "properties": { "result": schema }, "required": ["result"] }),
        ))
    };
    OutputSchema { plain: finish(schema.into()), wrapped }
}

fn is_always_object(schema: &Object) -> bool {
    let branches = list(schema, "anyOf");
    text(schema, "type") == Some("object")
        || !branches.is_empty()
            && branches.iter().all(|branch| branch.as_object().is_some_and(is_always_object))
}
