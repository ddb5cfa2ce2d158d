//! One pass over a value's text, which finds its problems and the edits that would repair it.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use serde::de::IgnoredAny;
use serde_json::Value;

use super::cursor::{Cursor, Kind, unquote};
use super::number::{Number, is_plain_integer, whole};
use super::problems::{Path, Problems, excerpt, unknown};
use super::rule::{ListRule, NumberRule, ObjectRule, Others, Rule, Rules, join};

/// JSON inside a string escaped the limit on the message's nesting, so it has its own.
const MAX_EMBEDDED_DEPTH: usize = 64;
/// How many times JSON may be wrapped in a string that is itself in such JSON.
const MAX_EMBEDDINGS: usize = 2;

/// A value either is valid, or can be repaired, or has had its problems recorded.
pub(super) enum Verdict {
    Valid,
    Repaired(String),
    Refused,
}

pub(super) fn check(
    rules: &Rules,
    json: &str,
    allow_unknown: bool,
    path: &Path<'_>,
    problems: &mut Problems,
) -> Verdict {
    let mut checker = Checker::new(rules, json, allow_unknown, Some(problems));
    checker.value(&rules.root, path);
    match checker.faults {
        Faults { problems: 1.., .. } => Verdict::Refused,
        Faults { edits: 1.., .. } => Verdict::Repaired(checker.edited(json)),
        _ => Verdict::Valid,
    }
}

/// Ordered so that the better branch of a union is the lesser.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Faults {
    problems: usize,
    edits: usize,
}

impl Faults {
    fn add(&mut self, other: Self) {
        self.problems += other.problems;
        self.edits += other.edits;
    }
}

/// How one branch of a union fared.
#[derive(Clone, Copy)]
struct Trial<'a> {
    branch: &'a Rule,
    faults: Faults,
    end: usize,
}

struct Checker<'a> {
    rules: &'a Rules,
    cursor: Cursor<'a>,
    allow_unknown: bool,
    embeddings: usize,
    faults: Faults,
    /// `None` while a branch is on trial, when faults are only counted.
    problems: Option<&'a mut Problems>,
    edits: Vec<(Range<usize>, String)>,
    /// The best branch by union and position, without which nested unions take exponential time.
    trials: Option<HashMap<(*const Rule, usize), Trial<'a>>>,
}

impl<'a> Checker<'a> {
    fn new(
        rules: &'a Rules,
        json: &'a str,
        allow_unknown: bool,
        problems: Option<&'a mut Problems>,
    ) -> Self {
        Self {
            rules,
            cursor: Cursor::new(json),
            allow_unknown,
            embeddings: 0,
            faults: Faults::default(),
            problems,
            edits: Vec::new(),
            trials: None,
        }
    }

    fn problem(&mut self, path: &Path<'_>, message: &dyn Fn() -> String) {
        self.faults.problems += 1;
        if let Some(problems) = &mut self.problems {
            problems.add(path, message);
        }
    }

    fn mismatch(&mut self, rule: &Rule, token: &str, path: &Path<'_>) {
        self.problem(path, &|| format!("expected {rule}, got {}", excerpt(token)));
    }

    /// Replaces the text from `start` up to the cursor.
    fn edit(&mut self, start: usize, replacement: String) {
        self.faults.edits += 1;
        if self.problems.is_some() {
            self.edits.push((start..self.cursor.at, replacement));
        }
    }

    fn edited(&self, json: &str) -> String {
        let mut edited = String::with_capacity(json.len());
        let mut copied = 0;
        for (range, replacement) in &self.edits {
            edited.extend([&json[copied..range.start], replacement]);
            copied = range.end;
        }
        edited + &json[copied..]
    }

    fn resolve(&self, rule: &'a Rule) -> &'a Rule {
        match rule {
            Rule::Named(name) => self.rules.named.get(name).unwrap_or(rule),
            _ => rule,
        }
    }

    /// Checks the value at the cursor, and steps over it.
    fn value(&mut self, rule: &'a Rule, path: &Path<'_>) {
        let rule = self.resolve(rule);
        match (rule, self.cursor.kind()) {
            (Rule::Any, _)
            | (Rule::Null | Rule::Nullable(_), Kind::Null)
            | (Rule::Bool, Kind::Bool) => {
                self.cursor.value();
            }
            (Rule::Nullable(inner), _) => self.value(inner, path),
            (Rule::Number(number), Kind::Number) => self.number(number, path),
            (Rule::Text(text), Kind::Text) => {
                let token = self.cursor.value();
                if !text.is_free() && !unquote(token).is_some_and(|said| text.allows(&said)) {
                    self.mismatch(rule, token, path);
                }
            }
            (Rule::Choice(values), _) => self.choice(rule, values, path),
            (Rule::List(list), Kind::List) => self.list(rule, list, path),
            (Rule::Object(object), Kind::Object) => self.object(object, path),
            (Rule::Union(branches), _) => self.union(rule, branches, path),
            _ => self.other_type(rule, path),
        }
    }

    /// A value of the wrong type is repaired if it is a string that holds the right one.
    fn other_type(&mut self, rule: &'a Rule, path: &Path<'_>) {
        let start = self.cursor.at;
        let token = self.cursor.value();
        let embedded = unquote(token)
            .filter(|_| self.embeddings < MAX_EMBEDDINGS)
            .map(|said| {
                ["true", "false"]
                    .into_iter()
                    .find(|word| said.eq_ignore_ascii_case(word))
                    .map_or(said, Into::into)
            });
        let Some(json) = embedded.filter(|json| self.is_embedded(rule, json)) else {
            return self.mismatch(rule, token, path);
        };
        let mut inner = Checker::new(
            self.rules,
            &json,
            self.allow_unknown,
            self.problems.as_deref_mut(),
        );
        inner.embeddings = self.embeddings + 1;
        inner.value(rule, path);
        let (faults, repaired) = (inner.faults, inner.edited(&json));
        self.faults.add(faults);
        self.edit(start, repaired);
    }

    fn is_embedded(&self, rule: &'a Rule, json: &str) -> bool {
        let cursor = Cursor::new(json);
        serde_json::from_str::<IgnoredAny>(json).is_ok()
            && !matches!(cursor.kind(), Kind::Text | Kind::Null)
            && cursor.depth() <= MAX_EMBEDDED_DEPTH
            && self.fits(rule, cursor)
    }

    fn number(&mut self, rule: &NumberRule, path: &Path<'_>) {
        let start = self.cursor.at;
        let token = self.cursor.value();
        let expected = || format!("expected {rule}, got {}", excerpt(token));
        let number = if !rule.is_integer || is_plain_integer(token) {
            Number::parse(token)
        } else if let Some(digits) = whole(token) {
            let number = Number::parse(&digits);
            self.edit(start, digits);
            number
        } else {
            return self.problem(path, &expected);
        };
        if !rule.allows(number) {
            self.problem(path, &expected);
        } else if !rule.capacity.contains(&number) {
            let (min, max) = (rule.capacity.start(), rule.capacity.end());
            self.problem(path, &|| {
                format!("{}, which is outside {min} to {max}", expected())
            });
        }
    }

    fn choice(&mut self, rule: &'a Rule, values: &[Value], path: &Path<'_>) {
        let start = self.cursor;
        let token = self.cursor.value();
        let repair = if let Some(said) = unquote(token) {
            if values.iter().any(|value| *value == *said) {
                return;
            }
            let mut alike = values.iter().filter(|value| {
                value
                    .as_str()
                    .is_some_and(|value| same_letters(value, &said))
            });
            alike.next().filter(|_| alike.next().is_none())
        } else if start.kind() == Kind::Number {
            let number = Number::parse(whole(token).as_deref().unwrap_or(token));
            let equal = values
                .iter()
                .find(|value| Number::of(value) == Some(number));
            if equal.is_some_and(|value| value.is_f64() || is_plain_integer(token)) {
                return;
            }
            equal
        } else if serde_json::from_str(token).is_ok_and(|given| values.contains(&given)) {
            return;
        } else {
            None
        };
        if let Some(value) = repair {
            self.edit(start.at, value.to_string());
        } else {
            self.cursor = start;
            self.other_type(rule, path);
        }
    }

    fn list(&mut self, rule: &Rule, list: &'a ListRule, path: &Path<'_>) {
        let mut seen = list.is_set.then(HashSet::new);
        let mut count = 0;
        self.cursor.enter();
        while self.cursor.has_next() {
            let path = Path::Index(path, count);
            if seen
                .as_mut()
                .is_some_and(|seen| !seen.insert(canonical(&mut { self.cursor })))
            {
                self.problem(&path, &|| {
                    "repeats an earlier item; items must be unique".into()
                });
            }
            self.value(list.leading.get(count).unwrap_or(&list.items), &path);
            count += 1;
        }
        if !list.length.allows(count) {
            self.problem(path, &|| {
                format!("expected {rule}, got an array of {count}")
            });
        }
    }

    fn object(&mut self, object: &'a ObjectRule, path: &Path<'_>) {
        let (mut few, mut many) = ([false; 32], Vec::new());
        let seen = few.get_mut(..object.fields.len()).unwrap_or_else(|| {
            many.resize(object.fields.len(), false);
            &mut many
        });
        let mut keys = (!object.length.is_free()).then(HashSet::new);
        let mut is_first = true;
        self.cursor.enter();
        let mut start = self.cursor.at;
        while self.cursor.has_next() {
            let key_cursor = self.cursor;
            let key = self.cursor.key();
            let path = Path::Field(path, &key);
            let index = object.fields.iter().position(|field| field.name == key);
            let field = index.map(|index| &object.fields[index]);
            if index.is_some_and(|index| std::mem::replace(&mut seen[index], true)) {
                self.problem(&path, &|| "given more than once".into());
            }
            if self.cursor.kind() == Kind::Null
                && field.is_some_and(|field| {
                    !field.is_required && !self.resolve(&field.rule).allows_null()
                })
            {
                // Null for a defaulted field means absent. The member goes, with one comma.
                self.cursor.value();
                if is_first {
                    let mut next = self.cursor;
                    if next.has_next() {
                        self.cursor = next;
                    }
                }
                self.edit(start, String::new());
            } else {
                self.key(object, key_cursor, &path);
                self.member(object, field.map(|field| &field.rule), &key, &path);
                is_first = false;
                if let Some(keys) = &mut keys {
                    keys.insert(key);
                }
            }
            start = self.cursor.at;
        }
        for (field, _) in object
            .fields
            .iter()
            .zip(seen)
            .filter(|(field, seen)| field.is_required && !**seen)
        {
            let rule = self.resolve(&field.rule);
            self.problem(&Path::Field(path, &field.name), &|| {
                format!("missing; expected {rule}")
            });
        }
        if let Some(count) = keys
            .map(|keys| keys.len())
            .filter(|count| !object.length.allows(*count))
        {
            self.problem(path, &|| format!("expected {object}, got one of {count}"));
        }
    }

    fn key(&mut self, object: &'a ObjectRule, key: Cursor<'a>, path: &Path<'_>) {
        if let Some(rule) = &object.keys {
            let value = std::mem::replace(&mut self.cursor, key);
            if self.try_branch(rule).faults != Faults::default() {
                self.problem(path, &|| format!("the key must be {rule}"));
            }
            self.cursor = value;
        }
    }

    fn member(
        &mut self,
        object: &'a ObjectRule,
        field: Option<&'a Rule>,
        key: &str,
        path: &Path<'_>,
    ) {
        let by_pattern = || {
            object
                .patterns
                .iter()
                .find(|(pattern, _)| pattern.is_match(key))
                .map(|(_, rule)| rule)
        };
        match (field.or_else(by_pattern), &object.others) {
            (Some(rule), _) | (None, Others::Entries(rule)) => return self.value(rule, path),
            (None, Others::Unknown) if self.allow_unknown => {}
            _ if object.patterns.is_empty() => {
                self.problem(path, &|| {
                    unknown(
                        "field",
                        key,
                        object.fields.iter().map(|field| field.name.as_str()),
                    )
                });
            }
            _ => {
                let patterns = || join(object.patterns.iter().map(|(pattern, _)| pattern), " or ");
                self.problem(path, &|| format!("the key must match {}", patterns()));
            }
        }
        self.cursor.value();
    }

    fn union(&mut self, rule: &'a Rule, branches: &'a [Rule], path: &Path<'_>) {
        let key = (std::ptr::from_ref(rule), self.cursor.at);
        let mut best = self
            .trials
            .as_ref()
            .and_then(|trials| trials.get(&key))
            .copied();
        if best.is_none() {
            let mut fitting = branches
                .iter()
                .filter(|branch| self.fits(branch, self.cursor));
            match (fitting.next(), fitting.next()) {
                (None, _) => return self.other_type(rule, path),
                (Some(only), None) => return self.value(only, path),
                _ => {}
            }
            for branch in branches {
                if best.is_none_or(|best| best.faults != Faults::default())
                    && self.fits(branch, self.cursor)
                {
                    let trial = self.try_branch(branch);
                    best = best
                        .filter(|best| best.faults <= trial.faults)
                        .or(Some(trial));
                }
            }
        }
        let Some(best) = best else { return };
        if self.problems.is_none() {
            self.trials.get_or_insert_default().insert(key, best);
        }
        if self.problems.is_none() || best.faults == Faults::default() {
            self.faults.add(best.faults);
            self.cursor.at = best.end;
        } else {
            self.value(best.branch, path);
        }
        if self.problems.is_some() {
            self.trials = None;
        }
    }

    fn try_branch(&mut self, branch: &'a Rule) -> Trial<'a> {
        let saved = (
            self.cursor,
            std::mem::take(&mut self.faults),
            self.problems.take(),
        );
        self.value(branch, &Path::Root);
        let trial = Trial {
            branch,
            faults: self.faults,
            end: self.cursor.at,
        };
        (self.cursor, self.faults, self.problems) = saved;
        trial
    }

    /// Whether the value has the type, and the tag, that `rule` is for.
    fn fits(&self, rule: &'a Rule, value: Cursor<'_>) -> bool {
        let is_word = |value: Cursor<'_>, word| {
            unquote(value.peek()).is_some_and(|said| same_letters(word, &said))
        };
        match (self.resolve(rule), value.kind()) {
            (Rule::Any, _)
            | (Rule::Null | Rule::Nullable(_), Kind::Null)
            | (Rule::Bool, Kind::Bool)
            | (Rule::Number(_), Kind::Number)
            | (Rule::Text(_), Kind::Text)
            | (Rule::List(_), Kind::List) => true,
            (Rule::Choice(values), Kind::Text) => values
                .iter()
                .filter_map(Value::as_str)
                .any(|word| is_word(value, word)),
            (Rule::Choice(values), _) => values.iter().any(|value| !value.is_string()),
            (Rule::Object(object), Kind::Object) => {
                object
                    .wrapper()
                    .is_none_or(|name| value.member(name).is_some())
                    && object.tags().all(|(name, word)| {
                        value.member(name).is_some_and(|tag| is_word(tag, word))
                    })
            }
            (Rule::Nullable(inner), _) => self.fits(inner, value),
            (Rule::Union(branches), _) => branches.iter().any(|branch| self.fits(branch, value)),
            _ => false,
        }
    }
}

fn same_letters(left: &str, right: &str) -> bool {
    left.chars()
        .flat_map(char::to_lowercase)
        .eq(right.chars().flat_map(char::to_lowercase))
}

/// Reads a value as a text that is the same for every way of spelling it.
fn canonical(cursor: &mut Cursor<'_>) -> String {
    let kind = cursor.kind();
    if !matches!(kind, Kind::List | Kind::Object) {
        let token = cursor.value();
        return match kind {
            Kind::Number => whole(token).unwrap_or_else(|| Number::parse(token).to_string()),
            _ => unquote(token).map_or_else(|| token.into(), |said| format!("{said:?}")),
        };
    }
    let mut parts = Vec::new();
    cursor.enter();
    while cursor.has_next() {
        let key = if kind == Kind::Object {
            format!("{:?}:", cursor.key())
        } else {
            String::new()
        };
        parts.push(key + &canonical(cursor));
    }
    if kind == Kind::List {
        return format!("[{}]", parts.join(","));
    }
    parts.sort_unstable();
    format!("{{{}}}", parts.join(","))
}
