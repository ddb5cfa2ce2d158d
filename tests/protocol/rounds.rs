//! The rounds of 2026-07-28, and the sealed state that joins them.

use super::*;

const KEY: &str = "MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=";

/// Wipe something.
#[mcp_tool]
fn wipe(what: Value, #[arg(ask = "Sure?")] sure: Confirm, trail: State<Trail>) {
    trail.add(format!("{sure:?} {what}"));
}

/// The same under another name.
#[mcp_tool]
fn shred(what: Value, #[arg(ask = "Sure?")] sure: Confirm, trail: State<Trail>) {
    wipe(what, sure, trail);
}

/// The same as a prompt.
#[mcp_prompt(name = "wipe")]
fn wipe_prompt(what: String, #[arg(ask = "Sure?")] _sure: Confirm) -> String {
    what
}

/// Ask two things while some work is under way.
#[mcp_tool]
async fn pair(ask: Ask<'_>, trail: State<Trail>) -> Result<String> {
    let work = async {
        trail.add("begun");
        tokio::time::sleep(Duration::from_millis(10)).await;
        Result::<_>::Ok("the secret".to_owned())
    };
    let (out, back, work) = tokio::join!(
        ask.form::<Seat>("out", "Out?"),
        ask.form::<Seat>("back", "Back?"),
        ask.once("work", work)
    );
    Ok(format!("{} {} {}", out?.row, back?.row, work?))
}

/// Stop waiting for one question, and ask another.
#[mcp_tool]
async fn fickle(ask: Ask<'_>) -> Result<()> {
    tokio::select! {
        biased;
        _ = ask.confirm("first", "First?") => {}
        () = async {} => {}
    }
    ask.confirm("second", "Second?").await?;
    Ok(())
}

/// Ask something new each time.
#[mcp_tool]
async fn restless(ask: Ask<'_>) -> Result<()> {
    ask.confirm("pay", format!("Pay {}?", fastrand::u128(..))).await?;
    Ok(())
}

fn keyed(name: &str) -> Server {
    server!(name).secret_keys([KEY])
}

fn wiping() -> Value {
    json!({"name": "wipe", "arguments": {"what": "a"}})
}

async fn round(client: &Client, params: &Value) -> Result<Value, RpcError> {
    soon(client.request_once("tools/call", params.clone())).await
}

/// The retry that says yes to the first round of `params`.
async fn confirmed(client: &Client, mut params: Value) -> Value {
    params["requestState"] = round(client, &params).await.unwrap()["requestState"].take();
    params["inputResponses"] = json!({"sure": {"action": "accept"}});
    params
}

fn seat(row: u8) -> Value {
    json!({"action": "accept", "content": {"row": row}})
}

#[tokio::test]
async fn joined_questions_share_a_round_and_what_is_left_out_is_asked_again() {
    let (client, trail) = connect(server!("rounds"), V2026_07_28).await;
    let first = round(&client, &json!({"name": "pair"})).await.unwrap();
    assert_eq!(first["resultType"], "input_required");
    assert_eq!(keys(&first["inputRequests"]), ["back", "out"]);
    let retry = |last: &Value, responses| json!({"name": "pair", "requestState": last["requestState"], "inputResponses": responses});
    let second =
        round(&client, &retry(&first, json!({"out": seat(1), "unasked": {}}))).await.unwrap();
    assert_eq!(keys(&second["inputRequests"]), ["back"]);
    let third =
        round(&client, &retry(&second, json!({"out": seat(9), "back": seat(2)}))).await.unwrap();
    assert_eq!(third["content"][0]["text"], "1 2 the secret");
    assert_eq!(trail.take(), ["begun"]);
}

#[tokio::test]
async fn joined_questions_are_live_requests_on_the_older_revisions() {
    for revision in WITH_FORMS {
        let answer = |_: &str, params: &Value| row(if params["message"] == "Out?" { 1 } else { 2 });
        let (client, _) =
            connect_as(server!("rounds"), |it| it.revision(revision).on_question(answer)).await;
        assert_eq!(said(&client, "pair", json!({})).await, "1 2 the secret");
    }
}

#[tokio::test]
async fn the_client_cannot_read_the_state() {
    use base64::Engine;
    let (client, _) = connect(server!("rounds"), V2026_07_28).await;
    let first = round(&client, &json!({"name": "pair"})).await.unwrap();
    let bytes = base64::prelude::BASE64_URL_SAFE_NO_PAD
        .decode(first["requestState"].as_str().unwrap())
        .unwrap();
    assert!(!String::from_utf8_lossy(&bytes).contains("secret"));
}

#[tokio::test]
async fn a_question_that_is_no_longer_awaited_is_not_put() {
    let (client, _) = connect(server!("rounds"), V2026_07_28).await;
    assert_eq!(
        keys(&round(&client, &json!({"name": "fickle"})).await.unwrap()["inputRequests"]),
        ["second"]
    );
}

#[tokio::test]
async fn with_no_state_a_form_is_accepted_but_a_confirmation_is_asked_again() {
    let (client, trail) = connect(server!("rounds"), V2026_07_28).await;
    let mut params = wiping();
    params["inputResponses"] = json!({"sure": {"action": "accept"}});
    assert_eq!(keys(&round(&client, &params).await.unwrap()["inputRequests"]), ["sure"]);
    assert_eq!(trail.take(), [""; 0]);
    let params = json!({"name": "pair", "inputResponses": {"out": seat(1), "back": seat(2)}});
    assert_eq!(round(&client, &params).await.unwrap()["content"][0]["text"], "1 2 the secret");
}

#[tokio::test]
async fn a_yes_never_counts_for_a_changed_question_and_the_rounds_end() {
    let (client, _) =
        connect_as(server!("rounds"), |it| it.on_question(|_, _| Answer::confirm())).await;
    assert!(failure(&client, "restless", json!({})).await.contains("64 rounds"));
    assert_eq!(client.questions().len(), 64);
}

#[tokio::test]
async fn altered_state_and_malformed_answers_are_refused() {
    let (client, trail) = connect(server!("rounds"), V2026_07_28).await;
    let retry = confirmed(&client, wiping()).await;
    let state = retry["requestState"].as_str().unwrap();
    let flipped = (0..state.len()).map(|at| {
        let other = if &state[at..=at] == "A" { "B" } else { "A" };
        json!(format!("{}{other}{}", &state[..at], &state[at + 1..]))
    });
    let cut = (0..state.len()).map(|at| json!(state[..at]));
    let states = flipped
        .chain(cut)
        .chain([json!(format!("{state}AAAA")), json!(7)])
        .map(|it| ("requestState", it));
    let answers = [json!([]), json!({"sure": true})].map(|it| ("inputResponses", it));
    for (key, value) in states.chain(answers) {
        let mut params = retry.clone();
        params[key] = value;
        assert_refused(round(&client, &params).await, -32602, key);
    }
    assert_eq!(trail.take(), [""; 0]);
    round(&client, &retry).await.unwrap();
    assert_eq!(trail.take(), ["Confirm \"a\""]);
}

#[tokio::test]
async fn state_belongs_to_one_call_of_one_caller_on_one_server() {
    let (client, _) = connect(keyed("rounds"), V2026_07_28).await;
    let retry = confirmed(&client, wiping()).await;
    for (key, value) in [("name", json!("shred")), ("arguments", json!({"what": "b"}))] {
        let mut params = retry.clone();
        params[key] = value;
        assert_refused(round(&client, &params).await, -32602, "another call");
    }
    assert_refused(client.request_once("prompts/get", retry.clone()).await, -32602, "another call");
    for (server, subject) in
        [(keyed("rounds"), "eve"), (keyed("other"), "local"), (server!("rounds"), "local")]
    {
        let (stranger, _) = connect_as(server, |it| it.caller(Caller::new(subject))).await;
        assert_refused(round(&stranger, &retry).await, -32602, "another call");
    }
    let (replica, trail) = connect(keyed("rounds"), V2026_07_28).await;
    round(&replica, &retry).await.unwrap();
    assert_eq!(trail.take().len(), 1);
}

#[tokio::test]
async fn state_expires() {
    let limits = Limits { answer_timeout: Duration::from_millis(1), ..Limits::default() };
    let (client, _) = connect(server!("rounds").limits(limits), V2026_07_28).await;
    let retry = confirmed(&client, wiping()).await;
    tokio::time::sleep(Duration::from_millis(20)).await;
    assert_refused(round(&client, &retry).await, -32602, "expired");
}
