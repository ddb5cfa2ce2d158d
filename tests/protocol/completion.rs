//! Suggestions for the arguments of prompts and the variables of templates.

use super::*;

#[mcp_type]
#[serde(rename_all = "lowercase")]
enum Tone {
    Formal,
    Friendly,
    Curt,
}

async fn cities(typed: Partial, _: State<Trail>) -> Result<Vec<String>> {
    match typed.argument("country").explain("Choose a country first.")? {
        "Peru" => Ok(typed.among(["Lima", "Cusco"])),
        other => panic!("no secret map of {other}"),
    }
}

fn numbers(typed: Partial) -> Vec<String> {
    typed.among((0..250).map(|number| number.to_string()))
}

/// Write a letter.
#[mcp_prompt]
fn letter(tone: Option<Tone>, country: &str, #[arg(complete = cities)] city: &str) -> String {
    json!([tone, country, city]).to_string()
}

/// A page.
#[mcp_resource("page://{number}/{tone}")]
fn page(#[arg(complete = numbers)] number: u32, tone: Tone) -> String {
    json!([number, tone]).to_string()
}

/// For the staff.
#[mcp_prompt(scopes("staff"))]
fn memo(tone: Tone) -> String {
    json!(tone).to_string()
}

fn prompt(name: &str) -> Value {
    json!({"type": "ref/prompt", "name": name})
}

fn typing(reference: Value, name: &str, value: &str) -> Value {
    json!({"ref": reference, "argument": {"name": name, "value": value}})
}

async fn complete(client: &Client, params: Value) -> Result<Value, RpcError> {
    Ok(client.request("completion/complete", params).await?["completion"].take())
}

#[tokio::test]
async fn enums_complete_by_themselves_and_the_rest_by_a_function() {
    // A client may add the name to a template's reference.
    let template = json!({"type": "ref/resource", "uri": "page://{number}/{tone}", "name": "page"});
    for revision in Revision::ALL {
        let (client, _) = connect(server!("completion"), revision).await;
        for (reference, name, typed, values) in [
            (prompt("letter"), "tone", "F", json!(["formal", "friendly"])),
            (prompt("letter"), "country", "", json!([])),
            (prompt("letter"), "unknown", "", json!([])),
            (template.clone(), "tone", "c", json!(["curt"])),
            (template.clone(), "number", "249", json!(["249"])),
        ] {
            let expected = json!({"values": values, "total": values.as_array().unwrap().len(), "hasMore": false});
            assert_eq!(complete(&client, typing(reference, name, typed)).await.unwrap(), expected);
        }
        let first: Vec<_> = (0..100).map(|number| number.to_string()).collect();
        let all = complete(&client, typing(template.clone(), "number", "")).await.unwrap();
        assert_eq!(all, json!({"values": first, "total": 250, "hasMore": true}));
    }
}

#[tokio::test]
async fn a_function_sees_the_other_arguments_and_may_fail() {
    let (client, _) = connect(server!("completion"), V2026_07_28).await;
    let mut params = typing(prompt("letter"), "city", "l");
    assert_refused(complete(&client, params.clone()).await, -32603, "Choose a country first.");
    params["context"] = json!({"arguments": {"country": "Oz"}});
    assert_refused(complete(&client, params.clone()).await, -32603, "server's log");
    params["context"] = json!({"arguments": {"country": "Peru"}});
    assert_eq!(complete(&client, params).await.unwrap()["values"], json!(["Lima"]));
}

#[tokio::test]
async fn what_is_unknown_or_hidden_is_refused() {
    let (client, _) = connect_as(server!("completion"), |it| it.caller(Caller::new("guest"))).await;
    for (reference, words) in [
        (prompt("none"), "nothing called"),
        (prompt("memo"), "nothing called"),
        (json!({"type": "ref/tool", "name": "a"}), "ref/prompt"),
    ] {
        assert_refused(complete(&client, typing(reference, "tone", "")).await, -32602, words);
    }
}
