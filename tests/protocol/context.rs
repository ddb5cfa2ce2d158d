//! Progress, log messages, cancellation, and who is calling.

use super::*;

/// Report some progress, not all of it forwards.
#[mcp_tool]
fn stumble(ctx: Context) {
    for done in [1.0, 1.0, 0.5, f64::NAN, f64::INFINITY, 2.0] {
        ctx.progress(done, 4.0);
    }
    ctx.progress_with(3, None, "nearly");
}

/// Report a great deal of progress.
#[mcp_tool]
async fn count(ctx: Context) {
    (1..=100_000).for_each(|done| ctx.progress(done, 100_000));
}

/// Report after the answer.
#[mcp_tool]
fn linger(ctx: Context, trail: State<Trail>) {
    tokio::spawn(async move {
        trail.reach("answered").await;
        ctx.progress(1, 1);
        ctx.log(LogLevel::Error, "late");
        trail.add("reported");
    });
}

/// Log at two levels.
#[mcp_tool]
fn mutter(ctx: Context) {
    ctx.log(LogLevel::Debug, "a\nline");
    ctx.log(LogLevel::Error, json!({"code": 5}));
}

/// Say who is calling.
#[mcp_tool]
fn who(ctx: Context) -> String {
    let (client, subject) = (ctx.client(), ctx.caller().map(Caller::subject));
    let can = [Capability::Forms, Capability::Sampling, Capability::Roots].map(|it| client.can(it));
    json!([client.name(), subject, can, ctx.meta().get("com.example/tag")]).to_string()
}

/// Never end, and watch for that from the side.
#[mcp_tool]
async fn endless(ctx: Context, trail: State<Trail>) {
    let side = trail.clone();
    tokio::spawn(async move {
        ctx.cancelled().await;
        side.add("told");
    });
    trail.hang().await;
}

#[tokio::test]
async fn progress_only_goes_forwards() {
    for revision in Revision::ALL {
        let (client, _) = connect(server!("context"), revision).await;
        said(&client, "stumble", json!({})).await;
        let reports: Vec<_> =
            client.progress().into_iter().map(|it| (it.done, it.total, it.message)).collect();
        let message = (revision >= V2025_03_26).then(|| "nearly".to_owned());
        assert_eq!(reports, [(1.0, Some(4.0), None), (2.0, Some(4.0), None), (3.0, None, message)]);

        client
            .request("tools/call", json!({"name": "stumble", "_meta": {"progressToken": null}}))
            .await
            .unwrap();
        assert_eq!(client.progress(), []);
    }
}

#[tokio::test]
async fn a_flood_of_progress_is_thinned_but_its_end_arrives() {
    let (client, _) = connect(server!("context"), V2026_07_28).await;
    said(&client, "count", json!({})).await;
    let reports = client.progress();
    assert!((100..5_000).contains(&reports.len()), "{}", reports.len());
    assert_eq!(reports.last().unwrap().done, 100_000.0);
}

#[tokio::test]
async fn nothing_is_sent_for_a_call_after_its_answer() {
    let (client, trail) = connect(server!("context"), V2026_07_28).await;
    said(&client, "linger", json!({})).await;
    trail.add("answered");
    trail.reach("reported").await;
    assert_eq!((client.progress(), client.logs()), (vec![], vec![]));
}

#[tokio::test]
async fn the_client_chooses_the_log_level() {
    let logs = [
        json!({"level": "debug", "data": "a\nline"}),
        json!({"level": "error", "data": {"code": 5}}),
    ];
    for revision in Revision::ALL {
        let (client, _) = connect(server!("context"), revision).await;
        let at = |level: Value| json!({"name": "mutter", "_meta": {"io.modelcontextprotocol/logLevel": level}});
        said(&client, "mutter", json!({})).await;
        assert_eq!(client.logs(), logs);
        if revision == V2026_07_28 {
            client.request("tools/call", at(json!(null))).await.unwrap();
            assert_eq!(client.logs(), logs[..0]);
            client.request("tools/call", at(json!("error"))).await.unwrap();
        } else {
            assert_refused(
                client.request("logging/setLevel", json!({"level": "loud"})).await,
                -32602,
                "loud",
            );
            client.request("logging/setLevel", json!({"level": "error"})).await.unwrap();
            said(&client, "mutter", json!({})).await;
        }
        assert_eq!(client.logs(), logs[1..]);
    }
}

#[tokio::test]
async fn a_function_learns_who_is_calling() {
    for revision in Revision::ALL {
        let kind = |client: ClientBuilder| {
            client.revision(revision).without(Capability::Roots).caller(Caller::new("ann"))
        };
        let (client, _) = connect_as(server!("context"), kind).await;
        let result = client
            .request("tools/call", json!({"name": "who", "_meta": {"com.example/tag": [1]}}))
            .await
            .unwrap();
        let expected =
            json!(["mcp-runtime", "ann", [WITH_FORMS.contains(&revision), true, false], [1]]);
        assert_eq!(result["content"][0]["text"], expected.to_string());
    }
}

#[tokio::test]
async fn dropping_a_request_cancels_it() {
    for revision in Revision::ALL {
        let (client, trail) = connect(server!("context"), revision).await;
        tokio::select! {
            result = client.call("endless", ()) => panic!("{result:?}"),
            () = trail.reach("started") => {}
        }
        trail.reach("dropped").await;
        trail.reach("told").await;
    }
}
