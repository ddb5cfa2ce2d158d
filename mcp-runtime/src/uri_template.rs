//! The part of RFC 6570 that can be matched: `{name}`, `{+path}` and a final `{?a,b}`.

use percent_encoding::percent_decode_str;

pub(crate) struct UriTemplate {
    prefix: String,
    path: Vec<Variable>,
    query: Vec<String>,
}

struct Variable {
    name: String,
    /// Written `{+name}`: the value may hold `/`.
    is_reserved: bool,
    /// The literal text up to the next variable.
    suffix: String,
}

impl UriTemplate {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        Self::parse_parts(text).map_err(|reason| format!("the URI template {text:?} {reason}"))
    }

    fn parse_parts(text: &str) -> Result<Self, String> {
        if text.matches('{').count() != text.matches('}').count() {
            return Err("has an unmatched brace".into());
        }
        let mut pieces = text.split('{');
        let prefix = pieces.next().unwrap_or_default().to_owned();
        let mut template = Self { prefix, path: Vec::new(), query: Vec::new() };
        for piece in pieces {
            let (expression, suffix) = piece.split_once('}').ok_or("has an unmatched brace")?;
            if !template.query.is_empty() || expression.starts_with('?') && !suffix.is_empty() {
                return Err("must end after its `{?..}`".into());
            }
            if let Some(names) = expression.strip_prefix('?') {
                if text.matches('?').count() > 1 {
                    return Err("has two queries".into());
                }
                template.query = names.split(',').map(String::from).collect();
            } else if template.path.last().is_some_and(|previous| previous.suffix.is_empty()) {
                return Err("has two variables with nothing between them".into());
            } else {
                template.path.push(Variable {
                    name: expression.strip_prefix('+').unwrap_or(expression).into(),
                    is_reserved: expression.starts_with('+'),
                    suffix: suffix.into(),
                });
            }
        }
        for (index, name) in template.variables().enumerate() {
            let is_name = !name.is_empty()
                && !name.starts_with(['.', '-'])
                && name.chars().all(|char| char.is_alphanumeric() || "_.-".contains(char));
            if !is_name {
                return Err(format!(
                    "cannot use `{name}`: write `{{name}}`, `{{+path}}` or `{{?a,b}}`"
                ));
            }
            if template.variables().take(index).any(|earlier| earlier == name) {
                return Err(format!("uses `{name}` twice"));
            }
        }
        Ok(template)
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = &str> {
        self.path.iter().map(|variable| &variable.name).chain(&self.query).map(String::as_str)
    }

    pub(crate) fn is_fixed(&self) -> bool {
        self.path.is_empty() && self.query.is_empty()
    }

    /// Of the templates that match, the highest wins: the most literal text, then the fewest `{+x}`.
    pub(crate) fn specificity(&self) -> usize {
        if self.is_fixed() {
            return usize::MAX;
        }
        let literal = self.prefix.len()
            + self.path.iter().map(|variable| variable.suffix.len()).sum::<usize>();
        let reserved = self.path.iter().filter(|variable| variable.is_reserved).count();
        literal * 256 + 255_usize.saturating_sub(reserved)
    }

    /// The variables' values, decoded once. Those of the query may be missing.
    pub(crate) fn matches(&self, uri: &str) -> Option<Vec<(&str, String)>> {
        let rest = uri.strip_prefix(&self.prefix)?;
        let (path, query) = match self.query.is_empty() {
            true => (rest, ""),
            false => rest.split_once('?').unwrap_or((rest, "")),
        };
        let mut values = self.split_path(path)?;
        for pair in query.split('&') {
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            if let Some(name) =
                self.query.iter().find(|name| percent_decode_str(key).eq(name.bytes()))
            {
                if values.iter().any(|(earlier, _)| earlier == name) {
                    return None;
                }
                values.push((name, decode(value)?));
            }
        }
        Some(values)
    }

    /// Each variable takes as much as it can, and at least one character.
    fn split_path(&self, path: &str) -> Option<Vec<(&str, String)>> {
        let Some((last, others)) = self.path.split_last() else {
            return path.is_empty().then(Vec::new);
        };
        if !path.ends_with(&last.suffix)
            || !others.iter().all(|variable| path.contains(&variable.suffix))
        {
            return None;
        }
        // `ends[v][i]`: variable `v` may end at byte `i`, because all that follows it then matches.
        // Filled from the right, this spares the backtracking that a long URI would make quadratic.
        let bytes = path.as_bytes();
        let mut ends = Vec::with_capacity(self.path.len());
        let mut starts = vec![false; bytes.len() + 1];
        starts[bytes.len()] = true;
        for variable in self.path.iter().rev() {
            let suffix = variable.suffix.as_bytes();
            let may_end = |at: usize| {
                starts.get(at + suffix.len()) == Some(&true) && bytes[at..].starts_with(suffix)
            };
            let may_end: Vec<_> = (0..=bytes.len()).map(may_end).collect();
            starts[bytes.len()] = false;
            for at in (0..bytes.len()).rev() {
                starts[at] = variable.may_hold(bytes[at]) && (may_end[at + 1] || starts[at + 1]);
            }
            ends.push(may_end);
        }
        let mut start = 0;
        let values = self.path.iter().zip(ends.iter().rev()).map(|(variable, may_end)| {
            let longest =
                bytes[start..].iter().take_while(|byte| variable.may_hold(**byte)).count();
            let end = (start + 1..=start + longest).rfind(|end| may_end[*end])?;
            let value = decode(path.get(start..end)?)?;
            start = end + variable.suffix.len();
            Some((variable.name.as_str(), value))
        });
        values.collect()
    }
}

impl Variable {
    fn may_hold(&self, byte: u8) -> bool {
        self.is_reserved || !matches!(byte, b'/' | b'?' | b'#')
    }
}

fn decode(value: &str) -> Option<String> {
    percent_decode_str(value).decode_utf8().ok().map(String::from)
}

/// Whether this, joined to a directory, could name something outside it on some system.
pub(crate) fn escapes_root(value: &str) -> bool {
    const SEPARATORS: [char; 2] = ['/', '\\'];
    value.starts_with(SEPARATORS)
        || matches!(value.as_bytes(), [drive, b':', ..] if drive.is_ascii_alphabetic())
        || value.contains('\0')
        || value.split(SEPARATORS).any(|segment| segment == "..")
}
