//! The `my_comm` example, as a host runs it.

use mcp_runtime::serde_json::json;
use std::process::Command;
use support::{Process, example};

fn start() -> Process {
    Process::spawn(&mut Command::new(example("my_comm")))
}

fn apply(server: &mut Process, tool: &str, parameter: &str, text: &str) -> String {
    let result = server.call(tool, json!({parameter: text}));
    result["content"][0]["text"].as_str().unwrap().to_owned()
}

#[test]
fn it_says_what_it_is() {
    let mut server = start();
    let info = &server.initialize("2025-11-25", json!({}))["serverInfo"];
    assert_eq!(info["name"], "MyCommunication");
    assert!(info["description"].as_str().unwrap().contains("toy cipher"));
    let tools = &server.request("tools/list", json!({}))["result"]["tools"];
    assert_eq!([&tools[0]["name"], &tools[1]["name"]], ["decrypt", "encrypt"]);
}

#[test]
fn it_moves_each_character_by_three() {
    let mut server = start();
    server.initialize("2024-11-05", json!({}));
    for (clear, secret) in [
        ("Hello, the world", "Khoor/#wkh#zruog"),
        ("가", "갃"),
        ("", ""),
        ("\u{d7fc}\u{d7fd}\u{d7ff}", "\u{d7ff}\u{e000}\u{e002}"),
        ("\u{10fffc}\u{10fffd}\u{10ffff}", "\u{10ffff}\0\u{2}"),
    ] {
        assert_eq!(apply(&mut server, "encrypt", "clear_string", clear), secret);
        assert_eq!(apply(&mut server, "decrypt", "encrypted_string", secret), clear);
    }
}

#[test]
fn every_character_comes_back() {
    let (mut server, all) = (start(), String::from_iter('\0'..=char::MAX));
    let secret = apply(&mut server, "encrypt", "clear_string", &all);
    assert!(secret == format!("{}\0\u{1}\u{2}", &all[3..]));
    assert!(apply(&mut server, "decrypt", "encrypted_string", &secret) == all);
}
