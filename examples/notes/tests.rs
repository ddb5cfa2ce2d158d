//! The notebook, driven in memory as a client would drive it.

use std::path::Path;

use mcp_runtime::serde_json::{Value, json};
use mcp_runtime::testing::{Answer, Client};
use mcp_runtime::{Capability, Error, Revision, Server, tokio};

use crate::store::{Draft, Store};

const ERAS: [Revision; 2] = [Revision::V2025_11_25, Revision::V2026_07_28];

fn in_memory() -> Store {
    Store::open(Path::new(":memory:")).unwrap()
}

/// A server whose notes 1 and 2 exist.
fn server() -> Server {
    let store = in_memory();
    store.add("Groceries", "Milk, eggs and crème fraîche").unwrap();
    store.add("Trip", "Pack the tent. Buy milk OR tea").unwrap();
    crate::notebook().state(store)
}

async fn connect(revision: Revision) -> Client {
    let builder = Client::builder(server()).revision(revision);
    builder.connect().await.unwrap()
}

async fn search(client: &Client, query: &str) -> Vec<u64> {
    let found = client.call("search_notes", json!({"query": query})).await.unwrap();
    assert!(!found.is_error(), "{query:?}: {}", found.text());
    let hits = found.structured()["hits"].as_array().unwrap().iter();
    let mut ids: Vec<_> = hits.map(|hit| hit["id"].as_u64().unwrap()).collect();
    ids.sort_unstable();
    ids
}

fn drafts(count: usize) -> Value {
    let draft = |number| json!({"title": format!("Imported {number}"), "body": ""});
    json!({"notes": (0..count).map(draft).collect::<Value>()})
}

#[tokio::test]
async fn a_saved_note_can_be_read_and_found() {
    let client = connect(Revision::V2026_07_28).await;
    let note = json!({"title": "Idea'); DROP TABLE notes; --", "body": "A solar kettle"});
    let saved = client.call("add_note", note).await.unwrap();
    assert_eq!(*saved.structured(), json!({"id": 3, "uri": "notes://3"}));

    let read = client.read("notes://3").await.unwrap();
    let text = "# Idea'); DROP TABLE notes; --\n\nA solar kettle";
    assert_eq!(read["contents"][0]["text"], text);
    let found = client.call("search_notes", json!({"query": "kettle"})).await.unwrap();
    assert_eq!(found.structured()["hits"][0]["excerpt"], "A solar kettle");
}

#[tokio::test]
async fn search_wants_every_word_and_knows_no_syntax() {
    let client = connect(Revision::V2026_07_28).await;
    for (query, ids) in [
        ("MILK", &[1, 2][..]),
        (" milk  egg ", &[1]),
        ("creme", &[1]),
        ("milk OR", &[2]),
        ("eggs OR tent", &[]),
        ("title:Trip", &[]),
        ("\"tent", &[2]),
        ("tent\0", &[2]),
        ("* ( -", &[]),
        (" ", &[]),
    ] {
        assert_eq!(search(&client, query).await, ids, "{query:?}");
    }
}

#[tokio::test]
async fn an_edit_reaches_subscribers_and_the_index() {
    for revision in ERAS {
        let client = connect(revision).await;
        client.subscribe("notes://2").await.unwrap();
        for id in [1, 2] {
            let edit = json!({"id": id, "body": "Pack the kayak"});
            assert!(!client.call("edit_note", edit).await.unwrap().is_error());
        }
        let notification = client.next_notification().await;
        assert_eq!(notification["method"], "notifications/resources/updated");
        assert_eq!(notification["params"]["uri"], "notes://2");
        assert_eq!(search(&client, "trip kayak").await, [2]);
        assert!(search(&client, "tent").await.is_empty());
    }
}

#[tokio::test]
async fn a_missing_note_is_named() {
    let client = connect(Revision::V2026_07_28).await;
    client.answer(Answer::confirm());
    for tool in ["edit_note", "delete_note"] {
        let result = client.call(tool, json!({"id": 9})).await.unwrap();
        assert!(result.is_error() && result.text().contains("no note 9"));
    }
    assert!(client.read("notes://9").await.is_err());
}

#[tokio::test]
async fn delete_needs_a_yes() {
    for revision in ERAS {
        let client = connect(revision).await;
        client.answer(Answer::decline());
        let declined = client.call("delete_note", json!({"id": 2})).await.unwrap();
        assert!(declined.is_error());
        assert_eq!(search(&client, "milk").await, [1, 2]);

        client.answer(Answer::confirm());
        let confirmed = client.call("delete_note", json!({"id": 2})).await.unwrap();
        assert_eq!(confirmed.text(), "Deleted note 2.");
        assert_eq!(search(&client, "milk").await, [1]);

        let saved = client.call("add_note", json!({"title": "New", "body": ""})).await;
        assert_eq!(saved.unwrap().structured()["id"], 3, "ids are not reused");
    }
}

#[tokio::test]
async fn a_client_that_cannot_be_asked_cannot_delete() {
    let builder = Client::builder(server()).without(Capability::Forms);
    let client = builder.connect().await.unwrap();
    assert!(client.call("delete_note", json!({"id": 1})).await.is_err());
    assert_eq!(search(&client, "milk").await, [1, 2]);
}

#[tokio::test]
async fn an_import_reports_progress_and_is_listed_in_pages() {
    let client = connect(Revision::V2026_07_28).await;
    let imported = client.call("import_notes", drafts(118)).await.unwrap();
    assert_eq!(imported.text(), "Imported 118 notes.");
    let progress = client.progress();
    assert_eq!(progress.len(), 59);
    assert_eq!((progress[58].done, progress[58].total), (118.0, Some(118.0)));

    let page = client.request("resources/list", json!({})).await.unwrap();
    assert_eq!(page["resources"].as_array().unwrap().len(), crate::PAGE_SIZE);
    let all = client.resources().await.unwrap();
    let listed: Vec<_> = all.iter().map(|note| note["uri"].clone()).collect();
    assert_eq!(listed, (1..=120).map(crate::uri).collect::<Vec<_>>());
}

#[tokio::test]
async fn ids_are_completed() {
    let client = connect(Revision::V2026_07_28).await;
    client.call("import_notes", drafts(19)).await.unwrap();
    let request = json!({
        "ref": {"type": "ref/resource", "uri": "notes://{id}"},
        "argument": {"name": "id", "value": "2"},
    });
    let result = client.request("completion/complete", request).await.unwrap();
    assert_eq!(result["completion"]["values"], json!(["2", "20", "21"]));
}

#[test]
fn a_stopped_import_saves_nothing() {
    let store = in_memory();
    let drafts = ["a", "b"].map(|title| Draft { title: title.into(), body: String::new() });
    let stop_at_two = |done| {
        if done < 2 { Ok(()) } else { Err(Error::new("stop")) }
    };
    assert!(store.import(&drafts, stop_at_two).is_err());
    assert!(store.titles_after(0, 10).unwrap().is_empty());
}

#[test]
fn notes_outlive_the_process_and_a_foreign_file_is_refused() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("notes.db");
    let id = Store::open(&path).unwrap().add("Kept", "").unwrap();
    assert_eq!(Store::open(&path).unwrap().get(id).unwrap().unwrap().title, "Kept");

    std::fs::write(&path, "a shopping list, not a database").unwrap();
    let error = Store::open(&path).err().unwrap().to_string();
    assert!(error.contains("notes.db") && error.contains("not a database"));
}
