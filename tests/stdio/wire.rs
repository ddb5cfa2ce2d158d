//! What real hosts write, and what user code does to the streams.

use super::*;

const PING: &str = r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#;

fn speaking(revision: &str, settings: &[(&str, usize)]) -> Process {
    let mut server = Process::spawn(&mut command(settings));
    assert_eq!(server.initialize(revision, json!({}))["protocolVersion"], revision);
    server
}

#[test]
fn user_code_and_its_children_cannot_touch_the_wire() {
    let mut server = start(&[]);
    assert_eq!(text(&server.call("meddle", json!({}))), "true");
    assert_alive(&mut server);
    let (_, rest, stderr) = server.finish();
    assert_eq!(rest, [] as [Value; 0]);
    for line in [
        "printed by the set-up",
        "printed by the tool",
        "printed by the child",
        "the tool read \"\"",
        "the child read \"\"",
    ] {
        assert!(stderr.contains(line), "{line} is not in {stderr}");
    }
}

#[test]
fn a_panic_fails_its_call_and_its_text_stays_in_the_log() {
    for (tool, tag) in [("block", 0), ("block_async", 0), ("block_async", 1)] {
        let mut server = start(&[]);
        let result = server.call(tool, json!({"micros": 0, "panics": true, "tag": tag}));
        assert_eq!(result["isError"], true);
        assert!(!text(&result).contains("secret"));
        assert_alive(&mut server);
        let reference = text(&result).rsplit(' ').next().unwrap().trim_end_matches('.');
        let (status, _, stderr) = server.finish();
        assert!(status.success());
        let line = stderr.lines().find(|line| line.contains(reference)).unwrap();
        assert!(line.contains("the secret is 1234"), "{line}");
    }
}

#[test]
fn what_is_not_json_is_a_parse_error() {
    let mut server = start(&[]);
    let two = format!("{PING}{PING}");
    let bad_utf8 = b"{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"\xff\"}";
    for line in [&b"hello"[..], b"{", b"\0", b"Content-Length: 40", bad_utf8, two.as_bytes()] {
        server.write([line, b"\n"].concat());
        assert_error(&server.receive(), (), -32700, "not JSON");
        assert_alive(&mut server);
    }
}

#[test]
fn json_that_is_no_request_is_an_invalid_request() {
    let mut server = start(&[]);
    for (message, id) in [
        (json!(7), json!(null)),
        (json!(null), json!(null)),
        (json!({}), json!(null)),
        (json!([]), json!(null)),
        (json!(["2.0", 1, "ping"]), json!(null)),
        (json!({"jsonrpc": "2.0", "id": 3}), json!(3)),
        (json!({"jsonrpc": "1.0", "id": 4, "method": "ping"}), json!(4)),
        (json!({"jsonrpc": "2.0", "id": 5, "method": 5}), json!(5)),
        (request((), "ping", json!({})), json!(null)),
        (request(json!({}), "ping", json!({})), json!(null)),
    ] {
        server.send(message);
        assert_error(&server.receive(), id, -32600, "");
    }
    assert_alive(&mut server);
}

#[test]
fn stray_notifications_and_responses_get_no_answer() {
    let mut server = start(&[]);
    server.write(lines([
        json!({"jsonrpc": "2.0", "method": "notifications/unheard-of"}),
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled"}),
        cancel(99),
        json!({"jsonrpc": "2.0", "id": 9, "result": {}}),
        json!({"jsonrpc": "2.0", "id": null, "error": {"code": -32700, "message": "no"}}),
    ]));
    assert_alive(&mut server);
}

#[test]
fn a_batch_is_served_with_its_notifications() {
    let mut server = speaking("2025-03-26", &[]);
    server.send(call(1, "wait", json!({})));
    reach(&mut server, "held", 1);
    server.send(json!([cancel(1)]));
    reach(&mut server, "dropped", 1);

    server.send(json!([
        call(2, "echo", json!({"text": "two"})),
        call(3, "wait", json!({})),
        cancel(3),
        request(4, "ping", json!({})),
        request(5, "nonsense", json!({})),
    ]));
    let answers = by_id(server.receive().as_array().unwrap().clone());
    assert!(answers.keys().eq(&[2, 4, 5]));
    assert_eq!(text(&answers[&2]["result"]), "two");
    assert_error(&answers[&5], 5, -32601, "nonsense");

    server.write(format!("[1,[{PING}]]\n"));
    let answers = server.receive();
    assert_error(&answers[0], (), -32600, "object");
    assert_error(&answers[1], (), -32600, "nest");
    server.send((0..1001).map(cancel).collect());
    assert_error(&server.receive(), (), -32600, "1000");
}

#[test]
fn the_results_of_a_batch_are_bounded() {
    let mut server = speaking("2025-03-26", &[("MESSAGE_BYTES", 10_000)]);
    server.send((0..10).map(|id| call(id, "fill", json!({"bytes": 6_000}))).collect());
    let answers = by_id(server.receive().as_array().unwrap().clone());
    let refused: Vec<_> = answers.iter().filter(|(_, answer)| answer["result"].is_null()).collect();
    assert_eq!((answers.len(), refused.len()), (10, 8));
    assert_error(refused[0].1, *refused[0].0, 503, "10000 bytes");
}

#[test]
fn a_batch_on_another_revision_gets_one_error() {
    for revision in ["2024-11-05", "2025-06-18", "2025-11-25"] {
        let mut server = speaking(revision, &[]);
        server.write(format!("[{PING},{PING}]\n"));
        assert_error(&server.receive(), (), -32600, "2025-03-26");
        assert_alive(&mut server);
    }
}

#[test]
fn lines_may_be_as_editors_save_them() {
    let mut server = Process::spawn(&mut command(&[]));
    server.write(format!("\u{feff}{PING}\r\n\r\n\n \t\n\u{feff}\r\n  {PING} \n{PING}"));
    let (status, answers, _) = server.finish();
    assert!(status.success());
    assert_eq!(answers, vec![json!({"jsonrpc": "2.0", "id": 1, "result": {}}); 3]);
}

#[test]
fn the_handshake_may_come_in_any_order() {
    let mut server = Process::spawn(&mut command(&[]));
    assert_eq!(text(&server.call("echo", json!({"text": "early"}))), "early");
    let discovered = server.request("server/discover", json!({"_meta": stateless()}));
    assert_eq!(discovered["result"]["supportedVersions"][0], "2026-07-28");
    for (asked, agreed) in [
        ("2024-11-05", "2024-11-05"),
        ("2025-06-18", "2025-06-18"),
        ("2099-01-01", "2025-11-25"),
        ("2026-07-28", "2025-11-25"),
    ] {
        let greeting =
            server.request("initialize", json!({"protocolVersion": asked, "capabilities": {}}));
        assert_eq!(greeting["result"]["protocolVersion"], agreed);
        assert_eq!(text(&server.call("echo", json!({"text": asked}))), asked);
    }
}

#[test]
fn lists_are_empty_when_there_is_nothing_and_have_cache_hints_where_due() {
    let mut server = start(&[]);
    for (method, key) in [
        ("resources/list", "resources"),
        ("resources/templates/list", "resourceTemplates"),
        ("prompts/list", "prompts"),
    ] {
        assert_eq!(server.request(method, json!({}))["result"], json!({key: []}));
    }
    for method in ["tools/list", "resources/list", "resources/templates/list", "prompts/list"] {
        let list = &server.request(method, json!({"_meta": stateless()}))["result"];
        assert_eq!((&list["ttlMs"], &list["cacheScope"]), (&json!(0), &json!("private")));
        for cursor in [json!("2"), json!(""), json!(2)] {
            assert_eq!(server.request(method, json!({"cursor": cursor}))["error"]["code"], -32602);
        }
    }
}

#[test]
fn ids_are_echoed_exactly() {
    let mut server = start(&[]);
    for id in [
        "0",
        "-1",
        "\"\"",
        "\"0\"",
        r#""a\"\u00e9\n""#,
        "9007199254740993",
        "123456789012345678901234567890",
        "1.0",
    ] {
        for rest in [
            r#""method":"ping""#,
            r#""method":"none""#,
            r#""method":"tools/call","params":{"name":"release"}"#,
        ] {
            server.write(format!("{{\"jsonrpc\":\"2.0\",\"id\":{id},{rest}}}\n"));
            let line = server.receive_line();
            assert!(line.contains(&format!("\"id\":{id},")), "{line}");
        }
    }
}

#[test]
fn a_cancelled_call_stops_and_is_never_answered() {
    for (tool, sign) in [("wait", "dropped"), ("toil", "stopped")] {
        let mut server = start(&[]);
        server.write(lines([call(1, tool, json!({})), call("1", tool, json!({}))]));
        reach(&mut server, "held", 2);
        server.send(cancel(1));
        reach(&mut server, sign, 1);
        server.send(cancel("1"));
        reach(&mut server, sign, 2);
        assert_eq!(server.finish().1, [] as [Value; 0]);
    }
}

#[test]
fn a_call_that_reuses_an_answered_id_can_be_cancelled() {
    let mut server = start(&[("GRACE_MS", 50)]);
    let task = json!({"name": "wait_as_task", "_meta": stateless()});
    server.send(request(1, "tools/call", task));
    assert_eq!(server.receive()["result"]["resultType"], "task");
    let call = json!({"name": "wait", "_meta": stateless()});
    server.send(request(1, "tools/call", call));
    server.send(cancel(1));
    assert_eq!(server.finish().1, [] as [Value; 0]);
}
