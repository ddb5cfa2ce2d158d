//! Each way in which a server ends.

use super::*;
use std::io::Write;
use std::process::Stdio;

const DROPPED: &str = "the state was dropped";

#[track_caller]
fn assert_quiet(stderr: &str) {
    assert_eq!(stderr.lines().collect::<Vec<_>>(), ["printed by the set-up", DROPPED]);
}

#[test]
fn calls_finish_after_stdin_closes() {
    let mut server = start(&[("GRACE_MS", 600_000)]);
    let slow = |id, tool| call(id, tool, json!({"micros": 100_000, "panics": false, "tag": id}));
    server.write(lines([slow(1, "block"), slow(2, "block_async")]));
    let (status, rest, stderr) = server.finish();
    assert!(status.success());
    let answers = by_id(rest);
    assert_eq!([1, 2].map(|id| text(&answers[&id]["result"])), ["1", "2"]);
    assert_quiet(&stderr);
}

#[test]
fn calls_that_outlast_the_grace_get_an_error_and_the_server_exits() {
    // The first has the default grace.
    for settings in [&[][..], &[("GRACE_MS", 50)]] {
        let mut server = start(settings);
        server.write(lines([
            call(0, "hold", json!({})),
            call(1, "wait", json!({})),
            call(2, "hold", json!({})),
        ]));
        reach(&mut server, "held", 3);
        let (status, rest, stderr) = server.finish();
        assert!(status.success());
        let answers = by_id(rest);
        (0..3).for_each(|id| assert_error(&answers[&id], id, 503, "shut down"));
        assert_quiet(&stderr);
    }
}

#[test]
fn nothing_waits_out_the_grace_for_a_client_that_has_gone() {
    let mut server = start(&[("GRACE_MS", 600_000)]);
    let task = server.request("tools/call", json!({"name": "wait_as_task", "_meta": stateless()}));
    assert_eq!(task["result"]["status"], "working");
    server.send(call(1, "careful", json!({})));
    assert_eq!(server.receive()["method"], "elicitation/create");
    server.send(request(
        2,
        "subscriptions/listen",
        json!({"notifications": {}, "_meta": stateless()}),
    ));
    assert_eq!(server.receive()["method"], "notifications/subscriptions/acknowledged");

    let (status, rest, stderr) = server.finish();
    assert!(status.success());
    let answers = by_id(rest);
    assert!(text(&answers[&1]["result"]).contains("closed"));
    assert_eq!(answers[&2]["result"]["_meta"]["io.modelcontextprotocol/subscriptionId"], 2);
    assert_quiet(&stderr);
}

#[test]
fn a_closed_stdout_ends_the_server_quietly() {
    let mut child = command(&[])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    // Another test's child may hold a copy of the pipe for a moment, so one answer may not do.
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(lines([call(0, "wait", json!({}))]).as_bytes()).unwrap();
    let has_gone = (0..6_000).any(|id| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        stdin.write_all(lines([request(id, "ping", json!({}))]).as_bytes()).is_err()
    });
    assert!(has_gone);
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    assert_quiet(&String::from_utf8_lossy(&output.stderr));
}

#[cfg(unix)]
#[test]
fn a_signal_ends_the_server_quietly() {
    for signal in ["TERM", "INT"] {
        let mut server = start(&[]);
        server.write(lines([call(0, "hold", json!({})), call(1, "wait", json!({}))]));
        reach(&mut server, "held", 2);
        let kill = format!("kill -{signal} {}", server.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        let (status, _, stderr) = server.wait();
        assert!(status.success());
        assert_quiet(&stderr);
    }
}

#[test]
fn serve_stdio_returns_to_a_program_with_its_own_runtime() {
    let mut server = start(&[("OWN_RUNTIME", 1)]);
    assert_eq!(text(&server.call("echo", json!({"text": "a"}))), "a");
    let (status, _, stderr) = server.finish();
    assert!(status.success());
    assert!(stderr.ends_with(&format!("{DROPPED}\nserve_stdio returned\n")), "{stderr}");
}
