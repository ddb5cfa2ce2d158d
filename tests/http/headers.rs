//! On 2026-07-28, headers must agree with the body.

use crate::fixture::{Fixture, STATELESS, VERSION, WITH_SESSIONS, meta, rpc};
use base64::prelude::{BASE64_STANDARD, Engine};
use mcp_runtime::serde_json::{self, Value, json};

const MISMATCH: (u16, i64) = (400, -32020);

fn encoded(text: impl AsRef<[u8]>) -> String {
    format!("=?base64?{}?=", BASE64_STANDARD.encode(text))
}

#[test]
fn a_standard_header_that_is_missing_wrong_or_doubled_is_refused() {
    let server = Fixture::start();
    let echo = || server.stateless().echo();
    for (name, right, wrong) in [
        (VERSION, STATELESS, WITH_SESSIONS),
        ("mcp-method", "tools/call", "Tools/Call"),
        ("mcp-name", "echo", "mark"),
    ] {
        for request in [
            echo().without(name),
            echo().with(name, wrong),
            echo().with(name, ""),
            echo().and(name, wrong),
        ] {
            let response = request.send();
            assert_eq!(response.refusal(), MISMATCH, "{}", request.head());
            assert_eq!(response.json()["id"], 1);
            assert!(response.body.to_lowercase().contains(name), "{}", response.body);
        }
        assert_eq!(
            echo().with(&name.to_uppercase(), &format!(" {right}\t")).send().text(),
            "hello"
        );
    }
}

#[test]
fn a_resource_is_named_by_its_uri() {
    let server = Fixture::start();
    let read = || server.stateless().request("resources/read", json!({"uri": "note://é"}));
    let response = read().with("mcp-name", &encoded("note://é")).send();
    assert_eq!(response.json()["result"]["contents"][0]["text"], "é");
    assert_eq!(read().with("mcp-name", "note://e").send().refusal(), MISMATCH);
    assert_eq!(read().send().refusal(), MISMATCH, "a header holds only ASCII");
}

#[test]
fn an_unknown_revision_is_refused_with_the_known_ones() {
    let server = Fixture::start();
    for client in server.both_eras() {
        let body = String::from_utf8(client.echo().body).unwrap().replace(STATELESS, "2099-01-01");
        let response = client.echo().body(body).with(VERSION, "2099-01-01").send();
        assert_eq!(response.refusal(), (400, -32022));
        let data = &response.json()["error"]["data"];
        assert_eq!(data["requested"], "2099-01-01");
        assert!(data["supported"].as_array().unwrap().contains(&json!(STATELESS)));
    }
}

#[test]
fn incomplete_meta_is_refused() {
    let server = Fixture::start();
    let without = |key: &str| {
        let mut meta = meta();
        meta.as_object_mut().unwrap().remove(&format!("io.modelcontextprotocol/{key}")).unwrap();
        json!({"_meta": meta})
    };
    for params in [
        json!({}),
        json!({"_meta": {}}),
        json!({"_meta": 1}),
        without("protocolVersion"),
        without("clientCapabilities"),
    ] {
        let request = server
            .stateless()
            .post(rpc("tools/list", params.clone()))
            .with("mcp-method", "tools/list");
        assert_eq!(request.send().refusal(), (400, -32602), "{params}");
    }
}

#[test]
fn an_unknown_method_is_404_only_where_that_cannot_mean_a_lost_session() {
    let server = Fixture::start();
    let [stateless, session] = server.both_eras();
    for method in ["no/such", "ping", "initialize", "logging/setLevel"] {
        assert_eq!(
            stateless.request(method, json!({})).send().refusal(),
            (404, -32601),
            "{method}"
        );
    }
    assert_eq!(session.request("no/such", json!({})).send().refusal(), (200, -32601));
}

#[test]
fn a_missing_capability_is_400() {
    let server = Fixture::start();
    let request = server.stateless().call("delete", json!({}));
    let body = String::from_utf8(request.body.clone()).unwrap().replace(r#""elicitation":{}"#, "");
    assert_eq!(request.body(body).send().refusal(), (400, -32021));
}

#[test]
fn an_argument_must_agree_with_its_header() {
    let server = Fixture::start();
    let not_utf8 = encoded([0xff]);
    for (name, argument, header, agrees) in [
        ("region", json!("eu"), Some("eu"), true),
        ("region", json!(""), Some(""), true),
        ("region", json!("eu"), Some("EU"), false),
        ("region", json!("eu"), None, false),
        ("region", Value::Null, None, true),
        ("region", Value::Null, Some("eu"), false),
        ("region", json!(["eu"]), Some("eu"), false),
        ("region", json!("eu"), Some("=?base64?ZXU=?="), true),
        ("region", json!("eu"), Some("=?base64?ZXU?="), false),
        ("region", json!("eu"), Some("=?base64?Z!U=?="), false),
        ("region", json!("eu"), Some("=?BASE64?ZXU=?="), false),
        ("region", json!("=?base64?ZXU="), Some("=?base64?ZXU="), true),
        ("region", json!("=?base64?ZXU=?="), Some("=?base64?ZXU=?="), false),
        ("region", json!("\u{fffd}"), Some(&not_utf8), false),
        ("shard", json!(-42), Some("-42"), true),
        ("shard", json!(42), Some("42.0"), true),
        ("shard", json!(42.0), Some("42"), true),
        ("shard", json!(42), Some("43"), false),
        ("shard", json!(9_007_199_254_740_993_i64), Some("9007199254740993"), true),
        ("shard", json!(9_007_199_254_740_993_i64), Some("9007199254740992"), false),
        ("urgent", json!(true), Some("true"), true),
        ("urgent", json!(true), Some("True"), false),
        ("urgent", json!(false), Some("true"), false),
    ] {
        let request = server.stateless().call("route", json!({name: argument}));
        let request = header
            .iter()
            .fold(request, |request, value| request.with(&format!("mcp-param-{name}"), value));
        let response = request.send();
        assert_eq!(response.status == 200, agrees, "{argument} and {header:?}: {}", response.body);
        if agrees {
            response.text();
        } else {
            assert_eq!(response.refusal(), MISMATCH);
        }
    }
}

#[test]
fn any_text_agrees_with_its_own_header_and_no_other() {
    let server = Fixture::start();
    let mut random = fastrand::Rng::with_seed(7);
    let pieces = [
        "a",
        "Z",
        "0",
        " ",
        "\t",
        "\r\n",
        "\0",
        "é",
        "世",
        "🦀",
        "\"",
        "\\",
        ",",
        "=?base64?",
        "?=",
        "YQ==",
    ];
    let mut text = || -> String {
        (0..random.usize(..5)).map(|_| pieces[random.usize(..pieces.len())]).collect()
    };
    let as_header = |text: &str| {
        let is_plain = text.trim() == text
            && text.bytes().all(|byte| byte == b'\t' || (b' '..=b'~').contains(&byte))
            && !(text.starts_with("=?base64?") && text.ends_with("?="));
        if is_plain { text.to_owned() } else { encoded(text) }
    };
    for _ in 0..200 {
        let (region, other) = (text(), text());
        let send = |header: String| {
            server
                .stateless()
                .call("route", json!({"region": region}))
                .with("mcp-param-region", &header)
                .send()
        };
        for header in [as_header(&region), encoded(&region)] {
            assert_eq!(serde_json::from_str::<Value>(&send(header).text()).unwrap()[0], region);
        }
        if other != region {
            assert_eq!(send(as_header(&other)).refusal(), MISMATCH, "{region:?} and {other:?}");
        }
    }
}

#[test]
fn a_session_needs_none_of_these_headers() {
    let server = Fixture::start();
    let request = server.session(WITH_SESSIONS).call("route", json!({"region": "eu"}));
    assert!(request.without(VERSION).send().text().contains(r#"["eu",null,null]"#));
}
