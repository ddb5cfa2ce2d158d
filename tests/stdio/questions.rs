//! Questions, with a client that does what the test client never would.

use super::*;

#[test]
fn a_question_that_gets_no_reply_is_withdrawn_and_fails_its_call() {
    let mut server = start(&[("ANSWER_MS", 20)]);
    server.send(call(1, "careful", json!({})));
    let id = server.receive()["id"].take();
    assert_eq!(server.receive(), cancel(id));
    let result = &server.receive()["result"];
    assert!(result["isError"] == true && text(result).contains("20ms"), "{result}");
}

#[test]
fn sealed_state_is_bound_to_what_the_arguments_mean() {
    let mut server = start(&[]);
    let mut round = |arguments: &str, state: &Value| {
        let mut params = json!({"name": "careful", "arguments": "@", "_meta": stateless(), "requestState": state});
        params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = json!({"elicitation": {}});
        server.write(lines([request(1, "tools/call", params)]).replace("\"@\"", arguments));
        server.receive()
    };
    for (first, second, is_same) in [
        (r#"{"a":{"x":1,"y":"é"},"b":2}"#, r#"{"b": 2, "a": {"y": "\u00e9", "x": 1}}"#, true),
        ("null", "{}", true),
        (r#"{"a":[1,2]}"#, r#"{"a":[2,1]}"#, false),
        (r#"{"a":[100000000000000000001]}"#, r#"{"a": [100000000000000000001]}"#, true),
        (r#"{"a":[100000000000000000001]}"#, r#"{"a":[100000000000000000002]}"#, false),
    ] {
        let state = round(first, &Value::Null)["result"]["requestState"].take();
        assert!(state.is_string());
        assert_eq!(round(second, &state)["error"].is_null(), is_same, "{first} and {second}");
    }
}

#[test]
fn cancelling_a_call_withdraws_its_question() {
    let mut server = start(&[]);
    server.send(call(1, "careful", json!({})));
    let question = server.receive();
    server.send(cancel(1));
    assert_eq!(server.receive(), cancel(question["id"].clone()));
    server.send(json!({"jsonrpc": "2.0", "id": question["id"], "result": {"action": "accept"}}));
    assert_eq!(server.finish().1, [] as [Value; 0]);
}

#[test]
fn an_error_or_nonsense_in_reply_to_a_question_is_no_yes() {
    let mut server = start(&[]);
    for (key, reply, words) in [
        ("error", json!({"code": -32601, "message": "not here"}), "not here"),
        ("error", json!(7), "did not answer"),
        ("result", json!({"action": "yes"}), "not valid"),
        ("result", json!("accept"), "not valid"),
        ("result", json!(null), "not valid"),
    ] {
        server.send(call(1, "careful", json!({})));
        let id = server.receive()["id"].take();
        server.send(json!({"jsonrpc": "2.0", "id": id, key: reply}));
        let result = &server.receive()["result"];
        assert!(result["isError"] == true && text(result).contains(words), "{result}");
    }
}
