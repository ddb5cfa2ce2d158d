//! Components that come and go, and the notifications of that.

use super::*;

/// Say that a resource has changed.
#[mcp_tool]
fn touch(uri: &str, server: ServerHandle) {
    server.resource_updated(uri);
}

/// Remove itself.
#[mcp_tool]
fn vanish(server: ServerHandle) -> bool {
    server.remove_tool("vanish")
}

/// Need what no server here has.
#[mcp_tool]
fn needy(_number: State<u128>) {}

/// A note.
#[mcp_resource("note://{id}")]
fn note(id: String) -> String {
    id
}

/// For the staff.
#[mcp_resource("staff://pay", scopes("staff"))]
fn pay() -> &'static str {
    ""
}

/// Greet.
#[mcp_prompt]
fn greet() -> &'static str {
    "Hello."
}

fn shop() -> (Server, ServerHandle) {
    let server = Server::new("changes").tool(touch).resource(pay);
    let handle = server.handle();
    (server, handle)
}

async fn assert_hears(client: &Client, change: &str) -> Value {
    let mut notification = soon(client.next_notification()).await;
    assert_eq!(notification["method"], format!("notifications/{change}"));
    notification["params"].take()
}

#[tokio::test]
async fn components_come_and_go_and_clients_hear_of_it() {
    for revision in Revision::ALL {
        let (server, handle) = shop();
        let (client, _) = connect(server, revision).await;
        client.subscribe_to_lists().await.unwrap();
        assert_eq!(each(&client.tools().await.unwrap(), "name"), ["touch"]);

        handle.add_tool(vanish).unwrap();
        let params = assert_hears(&client, "tools/list_changed").await;
        assert_eq!(
            params["_meta"]["io.modelcontextprotocol/subscriptionId"].is_number(),
            revision == V2026_07_28
        );
        assert_eq!(each(&client.tools().await.unwrap(), "name"), ["touch", "vanish"]);
        assert_eq!(said(&client, "vanish", json!({})).await, "true");
        assert_hears(&client, "tools/list_changed").await;
        assert_refused(client.call("vanish", ()).await, -32602, "Unknown tool");

        handle.add_prompt(greet).unwrap();
        assert_hears(&client, "prompts/list_changed").await;
        client.prompt("greet", ()).await.unwrap();
        assert!(handle.remove_prompt("greet"));
        assert_hears(&client, "prompts/list_changed").await;

        handle.add_resource(note).unwrap();
        assert_hears(&client, "resources/list_changed").await;
        client.read("note://1").await.unwrap();
        assert!(handle.remove_resource("note://{id}"));
        assert_hears(&client, "resources/list_changed").await;
        client.read("note://1").await.unwrap_err();
    }
}

#[tokio::test]
async fn a_change_that_fails_changes_nothing() {
    let (server, handle) = shop();
    let (client, _) = connect(server, V2025_11_25).await;
    for (outcome, words) in [
        (handle.add_tool(touch), "defined again"),
        (handle.add_tool(needy), "State<u128>"),
        (handle.add_tool(greet), "not a tool"),
        (handle.add_tool(plain_tool("a.b")), "a.b"),
    ] {
        assert!(
            outcome.as_ref().is_err_and(|error| error.to_string().contains(words)),
            "{outcome:?}"
        );
    }
    assert!(!handle.remove_tool("none"));
    handle.resources_changed();
    assert_hears(&client, "resources/list_changed").await;
    assert_eq!(each(&client.tools().await.unwrap(), "name"), ["touch"]);
}

#[tokio::test]
async fn a_client_hears_only_of_what_it_follows_and_may_see() {
    for revision in Revision::ALL {
        let (server, handle) = shop();
        let (client, _) =
            connect_as(server, |it| it.revision(revision).caller(Caller::new("guest"))).await;
        client.subscribe("z://followed").await.unwrap();
        if revision == V2026_07_28 {
            let filter = json!({"resourceSubscriptions": ["staff://pay", "z://other"]});
            let acknowledged = client.listen(filter).await.unwrap();
            assert_eq!(acknowledged, json!({"resourceSubscriptions": ["z://other"]}));
            handle.resources_changed();
        } else {
            assert_refused(client.subscribe("staff://pay").await, 403, "staff");
            client.subscribe("note://left").await.unwrap();
            client.request("resources/unsubscribe", json!({"uri": "note://left"})).await.unwrap();
        }
        for uri in ["note://left", "staff://pay", "z://followed"] {
            said(&client, "touch", json!({"uri": uri})).await;
        }
        assert_eq!(assert_hears(&client, "resources/updated").await["uri"], "z://followed");
    }
}

#[tokio::test]
async fn changes_that_have_not_yet_been_sent_fold_into_one() {
    let (server, handle) = shop();
    let (client, _) = connect(server, V2026_07_28).await;
    client.listen(json!({"resourceSubscriptions": ["a://1", "a://2"]})).await.unwrap();
    (0..1_000).for_each(|_| handle.resource_updated("a://1"));
    assert_eq!(assert_hears(&client, "resources/updated").await["uri"], "a://1");
    handle.resource_updated("a://2");
    assert_eq!(assert_hears(&client, "resources/updated").await["uri"], "a://2");
}

#[tokio::test]
async fn subscriptions_are_bounded() {
    let small = || shop().0.limits(Limits { subscriptions: 2, ..Limits::default() });
    let (client, _) = connect(small(), V2025_11_25).await;
    assert_refused(client.subscribe(&"a".repeat(513)).await, -32602, "512 bytes");
    for uri in ["a://1", "a://2", "a://2"] {
        client.subscribe(uri).await.unwrap();
    }
    assert_refused(client.subscribe("a://3").await, -32602, "2 subscriptions");
    let (client, _) = connect(small(), V2026_07_28).await;
    assert_refused(
        client.listen(json!({"resourceSubscriptions": ["a", "b", "c"]})).await,
        -32602,
        "2 subscriptions",
    );
}

#[tokio::test]
async fn a_server_declares_what_it_may_come_to_have() {
    let plain = || Server::new("changes").resource(pay);
    let held = plain();
    let _handle = held.handle();
    let limit = mcp_runtime::middleware::RateLimit::new(1, Duration::ZERO);
    let everything = ["completions", "logging", "prompts", "resources", "tools"];
    for (server, expected) in [
        (plain(), &["resources"][..]),
        (plain().middleware(limit), &["logging", "resources"]),
        (plain().tool(touch), &everything),
        (held, &everything),
    ] {
        let (client, _) = connect(server, V2025_11_25).await;
        assert_eq!(keys(&client.server_info()["capabilities"]), expected);
    }
}
