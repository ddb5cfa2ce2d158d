//! A page size, an edit and any names, with commas between them: the pages hold each name once,
//! and a cursor is taken only whole and by its own list.
#![no_main]

use mcp_runtime::prelude::*;
use mcp_runtime::serde_json::json;
use mcp_runtime::testing::Client;
use mcp_runtime::{Limits, Resource};
use mcp_runtime_fuzz::{altered, block_on};
use std::collections::BTreeSet;

/// Lists one name a page, with the next name as its own cursor.
fn listed(scheme: &str, names: BTreeSet<String>) -> Resource {
    let template = format!("{scheme}://{{name}}");
    Resource::new(template, "listed", |_, _| async { Ok("") }).list(move |from: Option<String>| {
        assert!(from.iter().all(|from| names.contains(from)));
        let mut rest = names.range(from.unwrap_or_default()..);
        let link = rest.next().map(|name| ResourceLink::new("n://", name));
        Page { resources: link.into_iter().collect(), next: rest.next().cloned() }
    })
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let [size, edit, names @ ..] = &text.trim_end().splitn(10, ',').collect::<Vec<_>>()[..] else {
        return;
    };
    let names: BTreeSet<_> = names.iter().map(|name| name.to_string()).collect();
    let server = Server::new("fuzz")
        .limits(Limits { page_size: size.len() + 1, ..Limits::default() })
        .resource(listed("a", names.clone()))
        .resource(listed("b", names.clone()));
    let mut expected: Vec<_> = names.iter().chain(&names).cloned().collect();
    let handle = server.handle();
    let client = block_on(Client::connect(server)).unwrap();
    for name in &names {
        let fixed = Resource::new(format!("c://{name}"), name.clone(), |_, _| async { Ok("") });
        if !name.contains('{') && handle.add_resource(fixed).is_ok() {
            expected.push(name.clone());
        }
    }

    let list =
        |method, cursor: Option<&str>| block_on(client.request(method, json!({"cursor": cursor})));
    let mut page = list("resources/list", None).unwrap();
    loop {
        for entry in page["resources"].as_array().unwrap() {
            let index = expected.iter().position(|name| entry["name"] == **name);
            expected.swap_remove(index.expect("no entry comes twice"));
        }
        let Some(cursor) = page["nextCursor"].as_str() else {
            break;
        };
        let forged = altered(cursor, edit);
        if forged != cursor {
            assert_eq!(list("resources/list", Some(&forged)).unwrap_err().code, -32602);
        }
        assert_eq!(list("resources/templates/list", Some(cursor)).unwrap_err().code, -32602);
        page = list("resources/list", Some(cursor)).unwrap();
    }
    assert!(expected.is_empty(), "{expected:?} were left out");
});
