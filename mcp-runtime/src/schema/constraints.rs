//! The limits that `#[arg(..)]` puts on a parameter.

use serde_json::Value;

use super::number::Number;
use super::type_info::{Object, text};

/// Limits on one parameter, which are both sent in its schema and enforced.
#[derive(Clone, Debug, Default)]
pub(crate) struct Constraints {
    /// The least number allowed.
    pub minimum: Option<Value>,
    /// The greatest number allowed.
    pub maximum: Option<Value>,
    /// The fewest characters, items or entries allowed.
    pub min_length: Option<u64>,
    /// The most characters, items or entries allowed.
    pub max_length: Option<u64>,
    /// A regular expression that must match somewhere in the string.
    pub pattern: Option<&'static str>,
}

impl Constraints {
    pub(super) fn is_empty(&self) -> bool {
        !self.has_range() && !self.has_length() && self.pattern.is_none()
    }

    fn has_range(&self) -> bool {
        self.minimum.is_some() || self.maximum.is_some()
    }

    fn has_length(&self) -> bool {
        self.min_length.is_some() || self.max_length.is_some()
    }

    /// Adds these to a schema. Where the type has a tighter limit of its own, that stays.
    pub(super) fn apply(&self, schema: &mut Object) -> Result<(), String> {
        let is_enum =
            ["enum", "const", "oneOf", "anyOf"].iter().any(|key| schema.contains_key(*key));
        let is_struct =
            schema.contains_key("properties") && !schema.contains_key("additionalProperties");
        let kind =
            text(schema, "type").filter(|_| !is_enum && !is_struct).unwrap_or_default().to_owned();
        if self.has_range() {
            if !matches!(kind.as_str(), "integer" | "number") {
                return Err(
                    "`range` needs a number; for a string or a collection use `length`".into()
                );
            }
            tighten(schema, "minimum", self.minimum.clone(), Number::gt)?;
            tighten(schema, "maximum", self.maximum.clone(), Number::lt)?;
        }
        if self.has_length() {
            let (min, max) = match kind.as_str() {
                "string" => ("minLength", "maxLength"),
                "array" => ("minItems", "maxItems"),
                "object" => ("minProperties", "maxProperties"),
                _ => {
                    return Err(
                        "`length` needs a string, a list or a map; for a number use `range`".into(),
                    );
                }
            };
            tighten(schema, min, self.min_length.map(Value::from), Number::gt)?;
            tighten(schema, max, self.max_length.map(Value::from), Number::lt)?;
        }
        match self.pattern {
            Some(_) if kind != "string" => Err("`pattern` needs a string".into()),
            Some(pattern) if schema.insert("pattern".into(), pattern.into()).is_some() => {
                Err("`pattern` cannot be added to a type that has one of its own".into())
            }
            _ => Ok(()),
        }
    }
}

fn tighten(
    schema: &mut Object,
    keyword: &str,
    limit: Option<Value>,
    is_tighter: fn(&Number, &Number) -> bool,
) -> Result<(), String> {
    let Some(limit) = limit else { return Ok(()) };
    let new = Number::of(&limit)
        .ok_or_else(|| format!("the {keyword} must be a finite number, not {limit}"))?;
    if schema.get(keyword).and_then(Number::of).is_none_or(|own| is_tighter(&new, &own)) {
        schema.insert(keyword.into(), limit);
    }
    Ok(())
}
