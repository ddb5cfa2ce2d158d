//! One handler asks clients of every era.

use super::*;
use mcp_runtime::{AskError, Sample};

/// Delete a file.
#[mcp_tool]
fn delete(path: &str, #[arg(ask = "Delete {path}?")] _sure: Confirm, trail: State<Trail>) {
    trail.add(format!("deleted {path}"));
}

/// Book a seat.
#[mcp_tool]
async fn book(#[arg(ask = "Which row?")] seat: Seat, ask: Ask<'_>) -> Result<u8> {
    ask.confirm("pay", format!("Pay for row {}?", seat.row)).await?;
    Ok(seat.row)
}

/// Write about a seat.
#[mcp_prompt]
fn review(#[arg(ask = "Which row?")] seat: Seat) -> String {
    format!("Review row {}.", seat.row)
}

/// A ticket.
#[mcp_resource("ticket://{flight}", ttl = "1h")]
async fn ticket(flight: String, ask: Ask<'_>) -> Result<String> {
    let seat: Seat = ask.form("seat", format!("Which row on {flight}?")).await?;
    Ok(format!("{flight}/{}", seat.row))
}

/// Swallow the error.
#[mcp_tool]
async fn careless(ask: Ask<'_>, trail: State<Trail>) {
    let outcome = ask.confirm("sure", "Sure?").await;
    let kind =
        |error: AskError| [error.is_declined(), error.is_dismissed(), error.is_unsupported()];
    trail.add(format!("{:?}", outcome.map_err(kind)));
}

/// Pass the error on.
#[mcp_tool]
async fn passed_on(ask: Ask<'_>) -> Result<()> {
    ask.confirm("sure", "Sure?").await?;
    Ok(())
}

#[derive(Debug)]
struct Foreign(AskError);

impl std::fmt::Display for Foreign {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("at /secret/path")
    }
}

impl std::error::Error for Foreign {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&self.0)
    }
}

/// Fail with an error type that wraps ours.
#[mcp_tool]
async fn wrapped(ask: Ask<'_>) -> Result<(), Foreign> {
    ask.confirm("sure", "Sure?").await.map(drop).map_err(Foreign)
}

/// Fail with a boxed error.
#[mcp_tool]
async fn boxed(ask: Ask<'_>) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    ask.confirm("sure", "Sure?").await?;
    Ok(())
}

/// Ask the model and for the folders.
#[mcp_tool]
async fn survey(ask: Ask<'_>) -> Result<String> {
    let roots = ask.roots("roots").await?;
    Ok(ask.sample("guess", Sample::new(&roots[0].uri).system("Be brief.").max_tokens(9)).await?)
}

/// Send the user away.
#[mcp_tool]
async fn sign_in(ask: Ask<'_>) -> Result<()> {
    Ok(ask.url("login", "Sign in.", "https://example.com/login").await?)
}

/// Ask with a schema given as JSON.
#[mcp_tool]
async fn custom(schema: Value, ask: Ask<'_>) -> Result<String> {
    Ok(ask.form_with_schema("any", "Well?", schema).await?.to_string())
}

/// Ask the same in a loop, each time inside a step that is not repeated.
#[mcp_tool]
async fn sweep(ask: Ask<'_>, trail: State<Trail>) -> Result<()> {
    for file in 0..3 {
        let step = async {
            let is_sure = ask.confirm("sure", "Delete the next?").await.is_ok();
            trail.add(format!("{file} {is_sure}"));
            Result::<_>::Ok(())
        };
        ask.once("step", step).await?;
    }
    Ok(())
}

/// Fetch a quote, and ask twice.
#[mcp_tool]
async fn quote(ask: Ask<'_>, trail: State<Trail>) -> Result<u64> {
    let fetch = async {
        trail.add("fetched");
        Result::<_>::Ok(fastrand::u64(..))
    };
    let price = ask.once("price", fetch).await?;
    for _ in 0..2 {
        ask.confirm("sure", format!("Pay {price}?")).await?;
    }
    Ok(price)
}

#[tokio::test]
async fn only_a_yes_runs_the_body() {
    for revision in WITH_FORMS {
        let (client, trail) = connect(server!("questions"), revision).await;
        client.answer(Answer::decline()).answer(Answer::cancel()).answer(Answer::confirm());
        assert_eq!(failure(&client, "delete", json!({"path": "a"})).await, "The user declined.");
        assert_eq!(
            failure(&client, "delete", json!({"path": "b"})).await,
            "The user cancelled the question."
        );
        said(&client, "delete", json!({"path": "{c}"})).await;
        assert_eq!(trail.take(), ["deleted {c}"]);
        let form = json!({"type": "object", "properties": {}});
        assert_eq!(
            client.questions()[2],
            json!({"message": "Delete {c}?", "requestedSchema": form})
        );
    }
}

#[tokio::test]
async fn the_model_cannot_answer_for_the_user_and_bad_arguments_ask_nothing() {
    for revision in WITH_FORMS {
        let (client, trail) = connect(server!("questions"), revision).await;
        let tools = client.tools().await.unwrap();
        let listed = tools.iter().find(|tool| tool["name"] == "delete").unwrap();
        assert_eq!(keys(&listed["inputSchema"]["properties"]), ["path"]);
        assert!(
            failure(&client, "delete", json!({"path": "a", "sure": true})).await.contains("sure")
        );
        assert!(failure(&client, "delete", json!({})).await.contains("path"));
        assert_eq!((client.questions(), trail.take()), (vec![], vec![]));
    }
}

#[tokio::test]
async fn tools_prompts_and_resources_ask_alike() {
    for revision in WITH_FORMS {
        let (client, _) = connect(server!("questions"), revision).await;
        client.answer(row(1)).answer(Answer::confirm()).answer(row(2)).answer(row(3));
        assert_eq!(said(&client, "book", json!({})).await, "1");
        assert_eq!(
            client.prompt("review", ()).await.unwrap()["messages"][0]["content"]["text"],
            "Review row 2."
        );
        let read = client.read("ticket://KE1").await.unwrap();
        assert_eq!(read["contents"][0]["text"], "KE1/3");
        assert_eq!(read["ttlMs"], json!((revision == V2026_07_28).then_some(0)));
        assert_eq!(
            each(&client.questions(), "message"),
            ["Which row?", "Pay for row 1?", "Which row?", "Which row on KE1?"]
        );

        client.answer(Answer::decline()).answer(Answer::decline());
        assert_refused(client.prompt("review", ()).await, -32603, "declined");
        assert_refused(client.read("ticket://KE1").await, -32603, "declined");
    }
}

#[tokio::test]
async fn an_answer_is_held_to_its_form() {
    for revision in WITH_FORMS {
        let (client, _) = connect(server!("questions"), revision).await;
        for answer in [row(41), Answer::confirm(), Answer::accept(json!([7])), Answer::text("7")] {
            client.answer(answer);
            if revision == V2026_07_28 {
                assert_refused(client.call("book", ()).await, -32602, "not valid");
            } else {
                assert!(failure(&client, "book", json!({})).await.contains("not valid"));
            }
        }
    }
}

#[tokio::test]
async fn a_body_that_swallows_errors_never_goes_on_unanswered() {
    for revision in WITH_FORMS {
        let (client, trail) = connect(server!("questions"), revision).await;
        for answer in [Answer::confirm(), Answer::decline(), Answer::cancel()] {
            said(client.answer(answer), "careless", json!({})).await;
        }
        assert_eq!(
            trail.take(),
            ["Ok(Confirm)", "Err([true, false, false])", "Err([false, true, false])"]
        );
    }
    let (client, trail) = connect(server!("questions"), V2024_11_05).await;
    said(&client, "careless", json!({})).await;
    assert_eq!(trail.take(), ["Err([false, false, true])"]);
}

#[tokio::test]
async fn a_client_that_cannot_be_asked_is_told_so_through_any_error_type() {
    for revision in Revision::ALL {
        // The first two revisions have no forms, whatever the client declares.
        let kind = |client: ClientBuilder| match WITH_FORMS.contains(&revision) {
            true => client.revision(revision).without(Capability::Forms),
            false => client.revision(revision),
        };
        let (client, trail) = connect_as(server!("questions"), kind).await;
        for (tool, arguments) in [
            ("delete", json!({"path": "a"})),
            ("passed_on", json!({})),
            ("wrapped", json!({})),
            ("boxed", json!({})),
        ] {
            let message = if revision == V2026_07_28 {
                let error = client.call(tool, arguments).await.unwrap_err();
                let data = json!({"requiredCapabilities": {"elicitation": {"form": {}}}});
                assert_eq!((error.code, error.data), (-32021, Some(data)), "{tool}");
                error.message
            } else {
                failure(&client, tool, arguments).await
            };
            assert!(
                message.contains("elicitation") && !message.contains("secret"),
                "{tool}: {message}"
            );
        }
        let code = if revision == V2026_07_28 { -32021 } else { -32603 };
        assert_refused(client.read("ticket://KE1").await, code, "elicitation");
        assert_eq!((client.questions(), trail.take()), (vec![], vec![]));
    }
}

#[tokio::test]
async fn the_model_and_the_folders_can_be_asked_on_every_revision() {
    for revision in Revision::ALL {
        let (client, _) = connect(server!("questions"), revision).await;
        client.answer(Answer::roots(["file:///work"])).answer(Answer::text("Code."));
        assert_eq!(said(&client, "survey", json!({})).await, "Code.");
        let messages =
            json!([{"role": "user", "content": {"type": "text", "text": "file:///work"}}]);
        assert_eq!(
            client.questions()[1],
            json!({"messages": messages, "maxTokens": 9, "systemPrompt": "Be brief."})
        );
    }
}

#[tokio::test]
async fn a_url_question_needs_a_revision_that_has_them() {
    for revision in Revision::ALL {
        let (client, _) = connect(server!("questions"), revision).await;
        if revision < V2025_11_25 {
            assert!(failure(&client, "sign_in", json!({})).await.contains("elicitation.url"));
            continue;
        }
        said(client.answer(Answer::confirm()), "sign_in", json!({})).await;
        let question = &client.questions()[0];
        assert_eq!([&question["mode"], &question["url"]], ["url", "https://example.com/login"]);
        assert_eq!(question["elicitationId"].is_string(), revision == V2025_11_25);
    }
}

#[tokio::test]
async fn a_schema_given_as_json_is_sent_untouched() {
    let schema = json!({"type": "object", "properties": {"a": {"type": "string", "default": "x"}}});
    for revision in WITH_FORMS {
        let (client, _) = connect(server!("questions"), revision).await;
        client.answer(Answer::accept(json!({"b": 1})));
        assert_eq!(said(&client, "custom", json!({"schema": schema})).await, r#"{"b":1}"#);
        assert_eq!(client.questions()[0]["requestedSchema"], schema);
    }
}

#[tokio::test]
async fn once_is_not_repeated_and_a_key_used_again_is_a_new_question() {
    for revision in WITH_FORMS {
        let (client, trail) = connect(server!("questions"), revision).await;
        client.answer(Answer::confirm()).answer(Answer::confirm());
        let price = said(&client, "quote", json!({})).await;
        assert_eq!(each(&client.questions(), "message"), vec![format!("Pay {price}?"); 2]);
        assert_eq!(trail.take(), ["fetched"]);
    }
}

#[tokio::test]
async fn a_yes_inside_a_finished_step_does_not_count_for_the_next() {
    for revision in WITH_FORMS {
        let (client, trail) = connect(server!("questions"), revision).await;
        client.answer(Answer::confirm()).answer(Answer::decline()).answer(Answer::confirm());
        said(&client, "sweep", json!({})).await;
        assert_eq!(trail.take(), ["0 true", "1 false", "2 true"]);
    }
}
