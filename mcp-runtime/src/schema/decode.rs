//! Checks, repairs and deserialises one value.

use serde::de::DeserializeOwned;

use super::check::{Verdict, check};
use super::cursor::{Cursor, Kind};
use super::problems::{Path, Problems};
use super::rule::Rules;

/// Deserialises a text and keeps the value, so that only this is compiled for each type.
pub(super) type Sink<'a> = &'a mut dyn FnMut(&str) -> serde_json::Result<()>;

pub(super) fn deserialize<T: DeserializeOwned>(json: &str) -> serde_json::Result<T> {
    let mut deserializer = serde_json::Deserializer::from_str(json);
    // The message's own limit, which may be higher, has been applied.
    deserializer.disable_recursion_limit();
    T::deserialize(&mut deserializer)
}

/// Either gives `sink` a valid value or adds to `problems`.
pub(super) fn decode(
    rules: &Rules,
    json: &str,
    allow_unknown: bool,
    path: &Path<'_>,
    problems: &mut Problems,
    sink: Sink<'_>,
) {
    if rules.is_plain && sink(json).is_ok() {
        return;
    }
    let repaired;
    let json = match check(rules, json, allow_unknown, path, problems) {
        Verdict::Valid => json,
        Verdict::Refused => return,
        Verdict::Repaired(text) => {
            // A repair can make two items of a set equal.
            if let Verdict::Refused = check(rules, &text, allow_unknown, path, problems) {
                return;
            }
            repaired = text;
            &repaired
        }
    };
    if let Err(error) = sink(json) {
        // What only the type itself knows, such as the form of a date.
        let message = error.to_string();
        let position = format!(" at line {} column {}", error.line(), error.column());
        let message = message.strip_suffix(&position).unwrap_or(&message);
        let lines_before = json
            .split_inclusive('\n')
            .take(error.line().saturating_sub(1));
        let offset = lines_before.map(str::len).sum::<usize>() + error.column();
        blame(Cursor::new(json), offset, path, &mut |path| {
            problems.add(path, &|| message.into())
        });
    }
}

/// Reports the path of the innermost value that holds the byte before `offset`.
fn blame(
    mut cursor: Cursor<'_>,
    offset: usize,
    path: &Path<'_>,
    report: &mut dyn FnMut(&Path<'_>),
) {
    let kind = cursor.kind();
    if matches!(kind, Kind::List | Kind::Object) {
        cursor.enter();
        let mut index = 0;
        while cursor.has_next() {
            let key = (kind == Kind::Object).then(|| cursor.key());
            let value = cursor;
            cursor.value();
            if value.at < offset && offset <= cursor.at {
                let path = key
                    .as_ref()
                    .map_or(Path::Index(path, index), |key| Path::Field(path, key));
                return blame(value, offset, &path, report);
            }
            index += 1;
        }
    }
    report(path);
}
