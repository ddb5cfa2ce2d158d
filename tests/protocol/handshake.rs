//! What a server says of itself, and which methods each revision has.

use super::*;

/// Do nothing.
#[mcp_tool]
fn idle() {}

/// Talk back, at length.
#[mcp_tool(task)]
fn chatty(_ctx: Context) {}

/// A page.
#[mcp_resource("doc://page")]
fn page() -> &'static str {
    ""
}

fn no_suggestions(_: Partial) -> Vec<String> {
    Vec::new()
}

/// Greet.
#[mcp_prompt]
fn greet(#[arg(complete = no_suggestions)] name: String) -> String {
    name
}

#[tokio::test]
async fn each_revision_gets_the_fields_that_it_defines() {
    for revision in Revision::ALL {
        let server = Server::new("shop")
            .version("1.2")
            .title("Shop")
            .description("Sells.")
            .instructions("Buy.");
        let (client, _) =
            connect(server.icon("https://example.com/a.png").tool(idle), revision).await;
        let mut expected = json!({"name": "shop", "version": "1.2"});
        if revision >= V2025_06_18 {
            expected["title"] = "Shop".into();
        }
        if revision >= V2025_11_25 {
            expected["description"] = "Sells.".into();
            expected["icons"] = json!([{"src": "https://example.com/a.png"}]);
        }
        let greeting = client.server_info();
        assert_eq!(
            (&greeting["serverInfo"], &greeting["instructions"]),
            (&expected, &json!("Buy."))
        );
        let result = client.call("idle", ()).await.unwrap();
        if revision == V2026_07_28 {
            assert_eq!(
                greeting["supportedVersions"],
                json!(["2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"])
            );
            let meta = json!({"io.modelcontextprotocol/serverInfo": expected});
            assert_eq!(
                result.json(),
                &json!({"content": [], "resultType": "complete", "_meta": meta})
            );
        } else {
            assert_eq!(greeting["protocolVersion"], revision.as_str());
            assert_eq!(result.json(), &json!({"content": []}));
        }
    }
}

#[tokio::test]
async fn capabilities_follow_from_what_is_registered() {
    for revision in Revision::ALL {
        let (client, _) = connect(Server::new("bare").tool(idle), revision).await;
        assert_eq!(client.server_info()["capabilities"], json!({"tools": {"listChanged": true}}));

        let (client, _) = connect(server!("full"), revision).await;
        let mut expected = json!({
            "tools": {"listChanged": true},
            "prompts": {"listChanged": true},
            "resources": {"listChanged": true, "subscribe": true},
            "logging": {},
        });
        if revision >= V2025_03_26 {
            expected["completions"] = json!({});
        }
        if revision == V2026_07_28 {
            expected["extensions"] = json!({"io.modelcontextprotocol/tasks": {}});
        }
        assert_eq!(client.server_info()["capabilities"], expected);
    }
}

#[tokio::test]
async fn each_era_has_its_own_methods() {
    let old =
        ["initialize", "ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe"];
    let new = ["subscriptions/listen", "tasks/get", "tasks/update", "tasks/cancel"];
    for revision in Revision::ALL {
        let (client, _) = connect(server!("eras"), revision).await;
        for method in old.iter().chain(&new).chain(&["tasks/list", "tasks/result"]) {
            let is_missing =
                client.request(method, json!({})).await.is_err_and(|error| error.code == -32601);
            let is_there =
                if revision == V2026_07_28 { new.contains(method) } else { old.contains(method) };
            assert_eq!(is_missing, !is_there, "{method} on {revision:?}");
        }
    }
}

#[tokio::test]
async fn a_request_must_describe_its_client_in_a_known_revision() {
    let (client, _) = connect(server!("meta"), V2026_07_28).await;
    let with = |key: &str, value: Value| {
        client.request(
            "tools/list",
            json!({"_meta": {format!("io.modelcontextprotocol/{key}"): value}}),
        )
    };
    let error = with("protocolVersion", json!("2099-01-01")).await.unwrap_err();
    let data = error.data.unwrap();
    assert_eq!((error.code, &data["requested"]), (-32022, &json!("2099-01-01")));
    assert_eq!(data["supported"], client.server_info()["supportedVersions"]);
    assert_refused(with("protocolVersion", json!(null)).await, -32602, "protocolVersion");
    assert_refused(with("clientCapabilities", json!(null)).await, -32602, "clientCapabilities");
    assert_refused(with("logLevel", json!("loud")).await, -32602, "loud");
    with("clientInfo", json!(null)).await.unwrap();
}

#[tokio::test]
async fn what_does_not_exist_gets_the_revisions_own_error() {
    for revision in Revision::ALL {
        let (client, _) = connect(server!("missing"), revision).await;
        assert_refused(client.call("idel", ()).await, -32602, "`idle`");
        assert_refused(client.prompt("great", ()).await, -32602, "`greet`");
        let code = if revision == V2026_07_28 { -32602 } else { -32002 };
        assert_refused(client.read("doc://none").await, code, "doc://none");
    }
}
