//! Any template and any URI, with a space between them: the variables are those that a regular
//! expression finds, and none leaves its directory.
#![no_main]

use mcp_runtime::prelude::*;
use mcp_runtime::testing::Client;
use mcp_runtime::{Prompt, Resource, serde_json};
use mcp_runtime_fuzz::block_on;
use percent_encoding::percent_decode_str;
use std::collections::BTreeMap;
use std::sync::LazyLock;

type Variables = BTreeMap<String, String>;

fn decode(text: &str) -> Option<String> {
    Some(percent_decode_str(text).decode_utf8().ok()?.into())
}

/// `template` is one that the server took.
fn reference(template: &str, uri: &str) -> Option<Variables> {
    let (template, keys, uri, query) = match template.split_once("{?") {
        Some((template, keys)) => {
            let (uri, query) = uri.split_once('?').unwrap_or((uri, ""));
            (template, keys.trim_end_matches('}').split(',').collect(), uri, query)
        }
        None => (template, Vec::new(), uri, ""),
    };
    let (mut pattern, mut names) = (String::new(), Vec::new());
    for (index, piece) in template.split(['{', '}']).enumerate() {
        if index % 2 == 0 {
            pattern += &regex_lite::escape(piece);
        } else {
            pattern += if piece.starts_with('+') { "(.+)" } else { "([^/?#]+)" };
            names.push(piece.trim_start_matches('+'));
        }
    }
    let found = regex_lite::Regex::new(&format!("(?s)^{pattern}$")).unwrap().captures(uri)?;
    let mut variables = Variables::new();
    for (index, name) in names.into_iter().enumerate() {
        variables.insert(name.into(), decode(&found[index + 1])?);
    }
    for pair in query.split('&') {
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        if let Some(key) = decode(key).filter(|key| keys.contains(&&**key))
            && variables.insert(key, decode(value)?).is_some()
        {
            return None;
        }
    }
    Some(variables)
}

static ESCAPES: LazyLock<regex_lite::Regex> = LazyLock::new(|| {
    regex_lite::Regex::new(r"^[/\\]|^[a-zA-Z]:|\x00|(^|[/\\])\.\.($|[/\\])").unwrap()
});

static SERVER: LazyLock<(ServerHandle, Client)> = LazyLock::new(|| {
    // A server needs something to start with.
    let server = Server::new("fuzz").prompt(Prompt::new("idle", |_, _| async { Ok("") }));
    (server.handle(), block_on(Client::connect(server)).unwrap())
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some((template, uri)) = text.trim_end().split_once(' ') else {
        return;
    };
    let (server, client) = &*SERVER;
    let echo = |variables, _| async move { Ok(serde_json::to_string(&variables)?) };
    if server.add_resource(Resource::new(template.to_owned(), "echo", echo)).is_err() {
        return;
    }
    let read = block_on(client.read(uri)).ok().map(|read| {
        serde_json::from_str::<Variables>(read["contents"][0]["text"].as_str().unwrap()).unwrap()
    });
    assert!(server.remove_resource(template));
    let is_safe = |variables: &Variables| !variables.values().any(|it| ESCAPES.is_match(it));
    assert_eq!(read, reference(template, uri).filter(is_safe));
});
