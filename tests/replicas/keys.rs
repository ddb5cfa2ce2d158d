//! `MCP_SECRET_KEYS`, which is enough for sessions and questions without Redis.

use mcp_runtime::tokio;

use crate::cluster::KEY as OLD;
use crate::harness::Replica;

const NEW: &str = "/////////////////////////////////////////+8=";

async fn with_keys(keys: &str) -> Replica {
    Replica::start(&[("MCP_SECRET_KEYS", keys)]).await
}

/// Whether a session and a question that began at one replica go on at the other.
async fn continues(from: &Replica, to: &Replica) -> bool {
    let session = from.peer().initialize().await.at(to).whoami().await.status;
    let retry =
        to.peer().request("tools/call", from.peer().asked_to_confirm().await).await.reply().await;
    if session == 200 {
        assert_eq!(retry["result"]["content"][0]["text"], "confirmed on ", "{retry}");
    } else {
        assert_eq!((session, &retry["error"]["code"]), (404, &(-32602).into()), "{retry}");
    }
    session == 200
}

#[tokio::test]
async fn each_step_of_a_rotation_works_with_its_neighbours() {
    let mut steps = Vec::new();
    for keys in [OLD, &format!("{OLD},{NEW}"), &format!("{NEW},{OLD}"), NEW] {
        steps.push(with_keys(keys).await);
    }
    for pair in steps.windows(2) {
        assert!(continues(&pair[0], &pair[1]).await);
        assert!(continues(&pair[1], &pair[0]).await);
    }
    assert!(!continues(&steps[0], &steps[3]).await, "a dropped key opens nothing");
    assert!(!continues(&steps[2], &steps[0]).await, "the first key seals");
}

#[tokio::test]
async fn without_keys_each_process_makes_its_own() {
    let (a, b) = (Replica::start(&[]).await, Replica::start(&[]).await);
    assert!(continues(&a, &a).await);
    assert!(!continues(&a, &b).await);
}

#[tokio::test]
async fn keys_may_be_spaced_and_end_in_a_newline() {
    let (a, b) = (with_keys(OLD).await, with_keys(&format!(" {NEW}, {OLD}\r\n")).await);
    assert!(continues(&a, &b).await);
}

#[tokio::test]
async fn a_bad_key_stops_the_start_without_being_shown() {
    for keys in ["", "hunter2!", "hunter22", &format!("{OLD},hunter22")] {
        let said = Replica::refusal(&[("MCP_SECRET_KEYS", keys)]).await;
        assert!(said.contains("MCP_SECRET_KEYS"), "{said}");
        assert!(!said.contains("hunter2") && !said.contains(OLD), "{said}");
    }
}
