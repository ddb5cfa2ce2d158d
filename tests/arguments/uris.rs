//! Which resource a URI names, and with what values.

use mcp_runtime::prelude::*;
use mcp_runtime::testing::Client;
use mcp_runtime::{Revision, tokio};

/// A document.
#[mcp_resource("doc://{name}")]
fn doc(name: &str) -> String {
    format!("doc {name}")
}

/// The index.
#[mcp_resource("doc://index")]
fn index() -> &'static str {
    "the index"
}

/// A file.
#[mcp_resource("file://{+path}")]
fn file(path: &str) -> String {
    format!("file {path}")
}

/// A file's history.
#[mcp_resource("file://{+path}/history/{version}")]
fn history(path: &str, version: i32) -> String {
    format!("version {version} of {path}")
}

/// Any path at all.
#[mcp_resource("raw://{+path}")]
fn raw(#[arg(unchecked_path)] path: &str) -> String {
    format!("raw {path}")
}

/// A search.
#[mcp_resource("find://{kind}{?term,limit}")]
fn find(kind: &str, term: Option<&str>, #[arg(default = 10)] limit: u8) -> String {
    format!("{kind} {term:?} {limit}")
}

/// Three parts, which can be cut in many ways.
#[mcp_resource("cut://{+a}-{b}.{c}!")]
fn cut(
    #[arg(unchecked_path)] a: &str,
    #[arg(unchecked_path)] b: &str,
    #[arg(unchecked_path)] c: &str,
) -> String {
    format!("{a}|{b}|{c}")
}

async fn client() -> Client {
    Client::connect(server!("uris")).await.unwrap()
}

async fn read(client: &Client, uri: &str) -> Option<String> {
    let result = client.read(uri).await.ok()?;
    Some(result["contents"][0]["text"].as_str().unwrap().into())
}

#[tokio::test]
async fn the_most_specific_match_gets_values_decoded_once() {
    let client = client().await;
    let cases = [
        ("doc://a%20b", "doc a b"),
        ("doc://a%2520b", "doc a%20b"),
        ("doc://a+b%", "doc a+b%"),
        ("doc://a..b", "doc a..b"),
        ("doc://index", "the index"),
        ("file://a/b.txt", "file a/b.txt"),
        ("file://a/history/b/history/20", "version 20 of a/history/b"),
        ("find://notes", "notes None 10"),
        ("find://notes?limit=5&other=1&term=a%26b", r#"notes Some("a&b") 5"#),
        ("find://notes?limit=&term=", r#"notes Some("") 10"#),
    ];
    for (uri, expected) in cases {
        assert_eq!(read(&client, uri).await.as_deref(), Some(expected), "{uri}");
    }
    for uri in ["doc://", "doc://a/b", "doc://a?b", "doc://%ff", "find://a?limit=1&limit=2"] {
        assert_eq!(read(&client, uri).await, None, "{uri}");
    }
}

#[tokio::test]
async fn a_path_that_escapes_is_not_found_unless_unchecked() {
    let client =
        Client::builder(server!("uris")).revision(Revision::V2025_11_25).connect().await.unwrap();
    let paths = [
        "..",
        "a/../b",
        "a/..",
        "%2e%2E/a",
        "a%2F..%2Fb",
        "a%5C..%5Cb",
        "/etc/passwd",
        "%2Fetc",
        "%5C%5Chost",
        "C:/a",
        "c%3Aa",
        "a%00",
    ];
    for path in paths {
        for scheme in ["doc", "file"] {
            let error = client.read(&format!("{scheme}://{path}")).await.unwrap_err();
            assert_eq!(error.code, -32002, "{path}");
        }
        assert!(read(&client, &format!("raw://{path}")).await.is_some(), "{path}");
    }
}

#[tokio::test]
async fn errors_have_the_revisions_own_code() {
    for (revision, not_found) in [(Revision::V2025_11_25, -32002), (Revision::V2026_07_28, -32602)]
    {
        let client = Client::builder(server!("uris")).revision(revision).connect().await.unwrap();
        assert_eq!(client.read("none://a").await.unwrap_err().code, not_found);
        let error = client.read("find://a?limit=many").await.unwrap_err();
        assert_eq!(error.code, -32602);
        assert!(error.message.contains("`limit`: expected an integer"), "{error:?}");
    }
}

#[tokio::test]
async fn any_text_survives_being_encoded_into_a_uri() {
    let client = client().await;
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..500 {
        let char = |_| {
            if random.bool() { random.char(..) } else { random.char('\0'..='\x7f') }
        };
        let text: String = (0..6).map(char).collect();
        let encoded: String = text.bytes().map(|byte| format!("%{byte:02X}")).collect();
        assert_eq!(read(&client, &format!("raw://{encoded}")).await, Some(format!("raw {text}")));
    }
}

/// Tries every way to cut the text, the longest first parts first.
fn cut_by_search(text: &str) -> Option<String> {
    let is_simple = |part: &str| !part.is_empty() && !part.contains(['/', '?', '#']);
    text.rmatch_indices('-').filter(|(dash, _)| *dash > 0).find_map(|(dash, _)| {
        let rest = &text[dash + 1..];
        let mut cuts = rest.rmatch_indices('.').map(|(dot, _)| (&rest[..dot], &rest[dot + 1..]));
        let (b, c) = cuts.find(|(b, c)| is_simple(b) && is_simple(c))?;
        Some(format!("{}|{b}|{c}", &text[..dash]))
    })
}

#[tokio::test]
async fn matching_agrees_with_an_exhaustive_search() {
    let client = client().await;
    let mut random = fastrand::Rng::with_seed(4);
    let mut matched = 0;
    for _ in 0..3000 {
        let chars = 0..random.usize(..14);
        let text: String =
            chars.filter_map(|_| random.choice(['a', 'é', '-', '-', '.', '.', '/', '!'])).collect();
        let found = read(&client, &format!("cut://{text}!")).await;
        assert_eq!(found, cut_by_search(&text), "{text}");
        matched += usize::from(found.is_some());
    }
    assert!(matched > 300, "{matched}");
}

#[tokio::test]
async fn a_long_uri_that_nearly_matches_is_refused_without_backtracking() {
    let uri = format!("cut://{}/!", "-.".repeat(200_000));
    assert_eq!(read(&client().await, &uri).await, None);
}
