//! Finds the variables of a URI template, and of a question's text.

/// The names between the braces of a `format!` text.
pub(crate) fn placeholders(text: &str) -> Vec<String> {
    let text = text.replace("{{", "");
    let names = text.split('{').skip(1).filter_map(|rest| rest.split(['}', ':']).next());
    names.map(|name| name.trim().to_owned()).collect()
}

pub(crate) fn variables(uri: &str) -> Result<Vec<String>, String> {
    let is_scheme = |scheme: &str| {
        scheme.starts_with(|first: char| first.is_ascii_alphabetic())
            && scheme.chars().all(|it| it.is_ascii_alphanumeric() || "+-.".contains(it))
    };
    if !uri.split_once(':').is_some_and(|(scheme, _)| is_scheme(scheme)) {
        return Err("a URI starts with a scheme, as in \"notes://{id}\"".into());
    }
    if uri.contains(char::is_whitespace) {
        return Err("a URI cannot hold a space: write %20".into());
    }
    let (mut variables, mut rest) = (Vec::new(), uri);
    while let Some(at) = rest.find(['{', '}']) {
        let closed = rest[at..].strip_prefix('{').and_then(|inside| inside.split_once('}'));
        let (expression, after) = closed.ok_or("the braces of this URI do not match")?;
        let query = expression.strip_prefix('?');
        let names: Vec<_> = query.map_or_else(
            || vec![expression.strip_prefix('+').unwrap_or(expression)],
            |names| names.split(',').collect(),
        );
        for name in names {
            if name.is_empty() || !name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_') {
                return Err(format!(
                    "`{{{expression}}}` is not supported: write `{{name}}`, `{{+path}}` or `{{?a,b}}`"
                ));
            }
            if variables.iter().any(|held| held == name) {
                return Err(format!("the variable `{name}` stands twice in this URI"));
            }
            variables.push(name.to_owned());
        }
        if query.is_some() && !after.is_empty() {
            return Err("`{?…}` must come last in the URI".into());
        }
        if after.starts_with('{') && !after.starts_with("{?") {
            return Err(
                "put something between two variables, or nothing says where the first ends".into(),
            );
        }
        rest = after;
    }
    Ok(variables)
}
