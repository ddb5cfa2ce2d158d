//! A server whose authentication is in doubt does not start.

use mcp_runtime::tokio;

use crate::harness::Replica;

/// Never contacted: each case that names it is refused before any look-up.
const ISSUER: (&str, &str) = ("MCP_AUTH_ISSUER", "unused");
const RESOURCE: (&str, &str) = ("MCP_AUTH_RESOURCE", "https://mcp.example.com/mcp");

async fn assert_refused(env: &[(&str, &str)], expected: &str) {
    let said = Replica::refusal(env).await;
    assert!(said.contains(expected), "{env:?}: {said}");
    assert!(!said.contains("hunter2"), "{said}");
}

#[tokio::test]
async fn an_empty_or_unusable_token() {
    for token in ["", " \n", "\u{feff}"] {
        assert_refused(&[("MCP_AUTH_TOKEN", token)], "empty").await;
    }
    assert_refused(&[("MCP_AUTH_TOKEN", "Bearer hunter2")], "without spaces").await;
}

#[tokio::test]
async fn half_a_configuration() {
    for half in [ISSUER, RESOURCE, ("MCP_AUTH_AUDIENCE", "api"), ("MCP_AUTH_SCOPES", "read")] {
        assert_refused(&[half], "needs both MCP_AUTH_ISSUER").await;
    }
    assert_refused(&[("MCP_AUTH_ISSUER", ""), RESOURCE], "MCP_AUTH_ISSUER is set, but empty").await;
}

#[tokio::test]
async fn two_configurations() {
    assert_refused(&[("MCP_AUTH_TOKEN", "hunter2"), ISSUER, RESOURCE], "set one kind").await;
    assert_refused(&[("MCP_AUTH_TOKEN", "hunter2"), ("FIXTURE_VERIFIER", "1")], "remove one").await;
}

#[tokio::test]
async fn a_scoped_component_with_no_authentication() {
    assert_refused(&[("FIXTURE_SCOPED", "1")], "MCP_AUTH_TOKEN").await;
}

#[cfg(not(feature = "jwt"))]
#[tokio::test]
async fn an_issuer_in_a_build_without_jwt() {
    assert_refused(&[ISSUER, RESOURCE], r#"add "jwt" to the features"#).await;
}

#[cfg(feature = "jwt")]
#[tokio::test]
async fn a_url_that_is_not_safe_or_not_whole() {
    let issuer = crate::issuer::Issuer::start();
    let issuer = ("MCP_AUTH_ISSUER", issuer.url.as_str());
    for (resource, expected) in [
        ("mcp.example.com", "must be a whole URL"),
        ("https://mcp.example.com/\"", "must be a whole URL"),
        ("http://mcp.example.com", "must use https"),
        ("http://localhost.example.com", "must use https"),
        ("https://mcp.example.com#top", "no query or fragment"),
        ("https://me:hunter2@mcp.example.com", "user name or password"),
    ] {
        assert_refused(&[issuer, ("MCP_AUTH_RESOURCE", resource)], expected).await;
    }
    assert_refused(&[issuer, RESOURCE, ("MCP_AUTH_SCOPES", "a\"b")], "cannot be a scope").await;
}
