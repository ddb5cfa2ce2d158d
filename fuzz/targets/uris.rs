//! Any text as a URI: a function never sees a path that leaves its directory.
#![no_main]

use std::path::{Component, Path};
use std::sync::LazyLock;

use mcp_runtime::prelude::*;
use mcp_runtime_fuzz::Session;

fn assert_inside(value: &str) {
    let path = value.replace('\\', "/");
    let stays = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    assert!(Path::new(&path).components().all(stays) && !path.contains('\0'));
}

/// A file.
#[mcp_resource("file://{+path}/at/{name}.{extension}")]
async fn file(path: &str, name: &str, extension: &str) -> String {
    [path, name, extension].into_iter().for_each(assert_inside);
    path.into()
}

/// A search.
#[mcp_resource("file://{+path}{?term,limit}")]
async fn search(path: &str, term: Option<&str>, limit: Option<u8>) -> String {
    term.into_iter().chain([path]).for_each(assert_inside);
    format!("{limit:?}")
}

static SESSION: LazyLock<Session> = LazyLock::new(|| Session::of(server!("fuzz")));

libfuzzer_sys::fuzz_target!(|text: &str| {
    _ = SESSION
        .runtime
        .block_on(SESSION.client.read(&format!("file://{text}")));
});
