//! One caller cannot use another's session, state or task, even knowing its id.

use mcp_runtime::serde_json::json;
use mcp_runtime::tokio;
use reqwest::Method;

use crate::guarded_server;
use crate::harness::{Answer, Peer};

#[tokio::test]
async fn a_session() {
    let server = guarded_server().await;
    let ada = server.peer().with_token("user:ada").initialize().await;
    let bob = ada.with_token("user:bob");
    assert_eq!(bob.whoami().await.status, 404);
    for method in [Method::GET, Method::DELETE] {
        assert_eq!(Answer::to(bob.http(method, "/mcp")).await.status, 404);
    }
    assert_eq!(ada.with_token("user:ada:renewed").whoami().await.text().await, "ada");
}

#[tokio::test]
async fn a_session_of_the_oldest_transport() {
    let server = guarded_server().await;
    let ada = server.peer().with_token("user:ada");
    let (events, messages) = ada.open_sse().await;
    for (peer, status) in [(ada.with_token("user:bob"), 404), (ada, 202)] {
        let request = peer.http(Method::POST, &messages).json(&Peer::handshake("2024-11-05"));
        assert_eq!(Answer::to(request).await.status, status);
    }
    assert_eq!(events.result().await["protocolVersion"], "2024-11-05");
}

#[tokio::test]
async fn a_live_question() {
    let server = guarded_server().await;
    let ada = server.peer().with_token("user:ada").initialize().await;
    let bob = server.peer().with_token("user:bob").initialize().await;
    let mut call = ada.call("confirm", json!({})).await;
    let question = call.next("elicitation/create").await;
    let answer =
        |action| json!({"id": question["id"], "result": {"action": action, "content": {}}});
    bob.post(answer("accept")).await;
    ada.with_token("user:bob").post(answer("accept")).await;
    ada.post(answer("decline")).await;
    assert_eq!(call.result().await["isError"], true);
}

#[tokio::test]
async fn a_call_in_flight() {
    let server = guarded_server().await;
    let ada = server.peer().with_token("user:ada").initialize().await;
    let bob = server.peer().with_token("user:bob").initialize().await;
    let mut call = ada
        .post(json!({"id": "mine", "method": "tools/call", "params": {"name": "confirm"}}))
        .await;
    let question = call.next("elicitation/create").await;
    bob.post(json!({"method": "notifications/cancelled", "params": {"requestId": "mine"}})).await;
    ada.post(json!({"id": question["id"], "result": {"action": "accept", "content": {}}})).await;
    assert!(call.text().await.starts_with("confirmed"));
}

#[tokio::test]
async fn sealed_state() {
    let server = guarded_server().await;
    let ada = server.peer().with_token("user:ada");
    let retry = ada.asked_to_confirm().await;
    let stolen = ada.with_token("user:bob").request("tools/call", retry.clone()).await;
    assert_eq!(stolen.error().await["code"], -32602);
    assert!(ada.request("tools/call", retry).await.text().await.starts_with("confirmed"));
}

#[tokio::test]
async fn a_task() {
    let server = guarded_server().await;
    let ada = server.peer().with_token("user:ada");
    let bob = ada.with_token("user:bob");
    let id = ada.start_task("interview", json!({})).await;
    let task = ada.task_becomes(&id, "input_required").await;

    // Bob cannot even tell that the task exists.
    let unknown = bob.get_task("no-such-task").await.error().await.to_string();
    for answer in [
        bob.get_task(&id).await,
        bob.name_guest(&task, "Mallory").await,
        bob.request("tasks/cancel", json!({"taskId": id})).await,
    ] {
        assert_eq!(answer.error().await.to_string(), unknown.replace("no-such-task", &id));
    }

    ada.name_guest(&task, "Grace").await.result().await;
    let done = ada.task_becomes(&id, "completed").await;
    assert_eq!(done["result"]["content"][0]["text"], "ada invited Grace");
    bob.get_task(&id).await.error().await;
}
