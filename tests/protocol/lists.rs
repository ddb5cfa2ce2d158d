//! Pages, cache hints and icons.

use super::*;

const ICON: &str = "https://example.com/a.png";

/// A tool.
#[mcp_tool(icon = "https://example.com/a.png")]
fn tool() -> Vec<Content> {
    vec![
        ResourceLink::new("doc://fixed", "fixed").into(),
        ResourceContents::text("doc://fixed", "inside").into(),
    ]
}

/// A prompt.
#[mcp_prompt(icon = "https://example.com/a.png")]
fn prompt() -> &'static str {
    ""
}

/// A fixed resource.
#[mcp_resource("doc://fixed", ttl = "90s", icon = "https://example.com/a.png")]
fn fixed() -> &'static str {
    ""
}

/// Five notes, two on a page.
fn notes(cursor: Option<String>) -> Result<Page> {
    let first: u32 = cursor.as_deref().unwrap_or("0").parse()?;
    let resources =
        (first..5).take(2).map(|id| ResourceLink::new(format!("note://{id}"), "note")).collect();
    Ok(Page { resources, next: (first + 2 < 5).then(|| (first + 2).to_string()) })
}

/// A note.
#[mcp_resource("note://{id}", list = notes, mime_type = "text/markdown", icon = "https://example.com/a.png")]
fn note(id: u32) -> String {
    id.to_string()
}

async fn users(_: Option<String>) -> Page {
    Page { resources: vec![ResourceLink::new("user://ann", "Ann")], next: None }
}

/// A user.
#[mcp_resource("user://{name}", list = users, scopes("staff"), icon = "https://example.com/a.png")]
fn user(name: String) -> String {
    name
}

fn paged(server: Server, page_size: usize) -> Server {
    server.limits(Limits { page_size, ..Limits::default() })
}

fn names(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("t{number:04}")).collect()
}

fn many(count: usize) -> Server {
    names(count).into_iter().rev().map(plain_tool).fold(Server::new("many"), Server::tool)
}

#[tokio::test]
async fn a_thousand_tools_fit_one_page() {
    for revision in Revision::ALL {
        let (client, _) = connect(many(1_000), revision).await;
        let page = client.request("tools/list", json!({})).await.unwrap();
        assert_eq!(each(page["tools"].as_array().unwrap(), "name"), names(1_000));
        assert_eq!(page.get("nextCursor"), None);
    }
}

#[tokio::test]
async fn pages_of_any_size_give_each_entry_once() {
    for (revision, size) in Revision::ALL.into_iter().zip([0, 1, 2, 6, 7]) {
        let (client, _) = connect(paged(many(6), size), revision).await;
        let first = client.request("tools/list", json!({})).await.unwrap();
        assert_eq!(first["tools"].as_array().unwrap().len(), size.clamp(1, 6));
        assert_eq!(first["nextCursor"].is_string(), size < 6);
        assert_eq!(each(&client.tools().await.unwrap(), "name"), names(6));

        let (client, _) = connect(paged(server!("lists"), size), revision).await;
        let resources = client.resources().await.unwrap();
        let all = [
            "doc://fixed",
            "note://0",
            "note://1",
            "note://2",
            "note://3",
            "note://4",
            "user://ann",
        ];
        assert_eq!(each(&resources, "uri"), all);
        assert_eq!(resources[1]["mimeType"], "text/markdown");
        assert_eq!(
            each(&client.templates().await.unwrap(), "uriTemplate"),
            ["note://{id}", "user://{name}"]
        );
    }
}

#[tokio::test]
async fn a_hidden_template_is_not_enumerated() {
    let (client, _) = connect_as(server!("lists"), |it| it.caller(Caller::new("guest"))).await;
    assert_eq!(each(&client.resources().await.unwrap(), "uri").last().unwrap(), "note://4");
}

#[tokio::test]
async fn a_cursor_keeps_its_place_through_changes_and_fits_only_its_list() {
    let server = paged(many(4), 2);
    let handle = server.handle();
    let (client, _) = connect(server, V2026_07_28).await;
    let next =
        json!({"cursor": client.request("tools/list", json!({})).await.unwrap()["nextCursor"]});
    assert!(handle.remove_tool("t0000") && handle.remove_tool("t0001"));
    let second = client.request("tools/list", next.clone()).await.unwrap();
    assert_eq!(each(second["tools"].as_array().unwrap(), "name"), ["t0002", "t0003"]);
    assert_refused(client.request("prompts/list", next).await, -32602, "cursor");
}

#[tokio::test]
async fn cache_hints_are_on_the_revision_that_has_them_and_private_for_a_known_caller() {
    for revision in Revision::ALL {
        let (client, _) =
            connect(server!("lists").list_ttl(Duration::from_secs(2)).public_cache(), revision)
                .await;
        for (method, params, ttl) in [
            ("tools/list", json!({}), 2_000),
            ("prompts/list", json!({}), 2_000),
            ("resources/list", json!({}), 2_000),
            ("resources/templates/list", json!({}), 2_000),
            ("resources/read", json!({"uri": "doc://fixed"}), 90_000),
            ("resources/read", json!({"uri": "note://1"}), 0),
        ] {
            let result = client.request(method, params).await.unwrap();
            let expected =
                if revision == V2026_07_28 { json!([ttl, "private"]) } else { json!([null, null]) };
            assert_eq!(json!([result["ttlMs"], result["cacheScope"]]), expected, "{method}");
        }
    }
}

#[tokio::test]
async fn icons_and_links_go_to_the_revisions_that_have_them() {
    for revision in Revision::ALL {
        let (client, _) = connect(server!("lists"), revision).await;
        let icons = json!((revision >= V2025_11_25).then(|| json!([{"src": ICON}])));
        for list in [
            client.tools().await,
            client.prompts().await,
            client.resources().await,
            client.templates().await,
        ] {
            assert_eq!(list.unwrap()[0]["icons"], icons);
        }
        let result = client.call("tool", ()).await.unwrap();
        let blocks = &result.json()["content"];
        assert_eq!(
            blocks[0]["type"],
            if revision >= V2025_06_18 { "resource_link" } else { "text" }
        );
        assert!(blocks[0].to_string().contains("doc://fixed"));
        assert_eq!([&blocks[1]["type"], &blocks[1]["resource"]["text"]], ["resource", "inside"]);
    }
}
