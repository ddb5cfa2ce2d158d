//! What `install` and `uninstall` do to an entry.

use std::fs;

use mcp_runtime::serde_json::{self, Value, json};

use crate::home::{FIXTURE, Home, Run, assert_has, key_through};

const CURSOR: &str = ".cursor/mcp.json";
const SECRET: &str = r#"s3cret "a" 'b' C:\new é=1"#;

/// The entry in a file that holds nothing else. Codex's strings are written as JSON would be.
fn only_entry(text: &str, key: &str) -> Value {
    if let Ok(config) = serde_json::from_str::<Value>(text) {
        return config[key]["fixture"].clone();
    }
    assert!(text.starts_with("[mcp_servers.fixture]\n"), "{text}");
    let value = |name: &str| -> Value {
        let line = text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(" = "));
        serde_json::from_str(line.unwrap()).unwrap()
    };
    json!({"command": value("command"), "args": value("args"), "env": {"FIXTURE_KEY": value("FIXTURE_KEY")}})
}

#[test]
fn every_host_can_start_what_was_written_and_call_a_tool() {
    let (app, config) = match std::env::consts::OS {
        "macos" => ("Library/Application Support", ".config"),
        "windows" => ("AppData/Roaming", "AppData/Roaming"),
        _ => (".config", ".config"),
    };
    let roo = "Code/User/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json";
    for (host, folder, file, project_file, key) in [
        ("claude-desktop", app, "Claude/claude_desktop_config.json", None, "mcpServers"),
        ("claude-code", ".", ".claude.json", Some(".mcp.json"), "mcpServers"),
        ("cursor", ".", CURSOR, Some(CURSOR), "mcpServers"),
        ("vscode", app, "Code/User/mcp.json", Some(".vscode/mcp.json"), "servers"),
        ("windsurf", ".codeium", "windsurf/mcp_config.json", None, "mcpServers"),
        ("devin", config, "devin/mcp_config.json", Some(".devin/mcp_config.json"), "mcpServers"),
        ("roo", app, roo, Some(".roo/mcp.json"), "mcpServers"),
        ("cline", ".cline", "data/settings/cline_mcp_settings.json", None, "mcpServers"),
        ("gemini", ".gemini", "settings.json", Some(".gemini/settings.json"), "mcpServers"),
        ("codex", ".codex", "config.toml", Some(".codex/config.toml"), "mcp_servers"),
        ("zed", config, "zed/settings.json", Some(".zed/settings.json"), "context_servers"),
    ] {
        let (home, project) = (Home::new(), Home::new());
        let (file, env) = (format!("{folder}/{file}"), format!("FIXTURE_KEY={SECRET}"));
        let said = home.run(&["install", host, "--env", &env]).ok();
        assert_has(&said, "Added `fixture`");
        assert_has(&said, "Next: ");
        assert!(!said.contains("s3cret"), "{said}");
        let entry = only_entry(&home.read(&file), key);
        assert_eq!(key_through(&entry), SECRET, "{host}");
        assert_eq!(entry["type"] == "stdio", ["vscode", "claude-code"].contains(&host));

        let mut in_project = home.command(FIXTURE, &["install", host, "--project", "--env", &env]);
        let run = Run::of(in_project.current_dir(project.path("")));
        match project_file {
            Some(project_file) => {
                assert_has(&run.ok(), "version control");
                assert_eq!(project.read(project_file), home.read(&file));
            }
            None => assert_has(&run.failure(), "has no project file"),
        }

        assert_has(&home.run(&["uninstall", host]).ok(), "Removed `fixture`");
        assert!(!home.read(&file).contains("fixture"), "{host}");
    }
}

#[test]
fn installing_again_changes_nothing_and_keeps_env() {
    let home = Home::new();
    home.run(&["install", "cursor", "--env", "A=1", "--env", "B=2"]).ok();
    let before = home.read(CURSOR);
    assert_has(&home.run(&["install", "cursor"]).ok(), "Nothing to change");
    assert_eq!(home.read(CURSOR), before);
    assert!(!home.path(".cursor/mcp.json.bak").exists());

    let mut again = home.command(FIXTURE, &["install", "cursor", "--env", "B"]);
    assert_has(&Run::of(again.env("B", "3")).ok(), "Updated `fixture`");
    assert_eq!(home.json(CURSOR)["mcpServers"]["fixture"]["env"], json!({"A": "1", "B": "3"}));
}

#[test]
fn another_programs_entry_needs_force_and_its_secrets_are_not_inherited() {
    for theirs in [
        json!({"command": "npx", "args": ["fixture"], "env": {"TOKEN": "s3cret"}}),
        json!({"url": "https://example.com/mcp", "headers": {"Authorization": "s3cret"}}),
        json!("s3cret"),
    ] {
        let home = Home::new();
        let before = json!({"mcpServers": {"fixture": theirs}}).to_string();
        home.write(CURSOR, &before);
        for command in ["install", "uninstall"] {
            let said = home.run(&[command, "cursor"]).failure();
            assert_has(&said, "--force");
            assert!(!said.contains("s3cret"));
            assert_eq!(home.read(CURSOR), before);
        }
        assert_has(&home.run(&["install", "cursor", "--force"]).ok(), "Replaced");
        assert_eq!(
            home.json(CURSOR)["mcpServers"]["fixture"],
            json!({"command": FIXTURE, "args": []})
        );

        home.run(&["uninstall", "cursor"]).ok();
        assert_eq!(home.read(".cursor/mcp.json.bak"), before);
        assert_has(&home.read(".cursor/mcp.json.2.bak"), "cli-fixture");
    }
}

#[test]
fn a_later_build_takes_over_the_entry_but_a_namesake_needs_force() {
    let home = Home::new();
    let name = std::path::Path::new(FIXTURE).file_name().unwrap();
    let target = std::path::Path::new(FIXTURE).ancestors().nth(2).unwrap();
    let other_profile = target.join("other").join(name);
    for (old, needs_force) in [(other_profile, false), (home.path("opt").join(name), true)] {
        let mut entry = json!({"command": old, "args": ["-x"], "env": {"A": "1"}, "timeout": 5});
        home.write(CURSOR, json!({"mcpServers": {"fixture": entry}}).to_string());
        if needs_force {
            assert_has(&home.run(&["install", "cursor"]).failure(), "in another folder");
            home.run(&["install", "cursor", "--force"]).ok();
        } else {
            home.run(&["install", "cursor"]).ok();
        }
        entry["command"] = FIXTURE.into();
        assert_eq!(home.json(CURSOR)["mcpServers"]["fixture"], entry);
    }
}

#[test]
fn an_entry_that_cline_has_nested_is_still_ours() {
    let home = Home::new();
    let transport = json!({"type": "stdio", "command": FIXTURE, "args": []});
    home.write("c.json", json!({"mcpServers": {"fixture": {"transport": transport}}}).to_string());
    home.run(&["install", "cline", "--config", "c.json", "--env", "FIXTURE_KEY=k"]).ok();
    assert_eq!(key_through(&home.json("c.json")["mcpServers"]["fixture"]["transport"]), "k");
}

#[test]
fn a_dry_run_writes_nothing_and_shows_no_secret() {
    let home = Home::new();
    let said = home.run(&["install", "cursor", "--dry-run", "--env", "TOKEN=s3cret"]).ok();
    assert_has(&said, "Would add `fixture`");
    assert_has(&said, FIXTURE);
    assert_has(&said, "env.TOKEN");
    assert!(!said.contains("s3cret"));
    assert_has(&home.run(&["uninstall", "cursor"]).ok(), "not installed");
    assert!(home.names().is_empty());

    home.run(&["install", "cursor"]).ok();
    assert_has(&home.run(&["uninstall", "cursor", "--dry-run"]).ok(), "Would remove");
    assert_has(&home.read(CURSOR), "fixture");
}

#[test]
fn a_bare_install_lists_the_hosts_found_and_prints_the_entry() {
    let home = Home::new();
    fs::create_dir(home.path(".codex")).unwrap();
    let said = home.run(&["install", "--name", "mine"]).ok();
    let (found, rest) = said.split_once("Not found:").unwrap();
    assert_eq!(found.lines().count(), 2, "{found}");
    assert_has(found, "codex");
    let entry: Value = serde_json::from_str(&rest[rest.find('{').unwrap()..]).unwrap();
    assert_eq!(entry, json!({"mcpServers": {"mine": {"command": FIXTURE, "args": []}}}));
    assert_eq!(home.names(), [".codex"]);
}

#[test]
fn what_may_surprise_the_user_is_noted() {
    let home = Home::new();
    let said = home.run(&["install", "gemini", "--name", "a_b", "--env", "P=x$y"]).ok();
    for note in ["cargo clean", "--env FIXTURE_KEY=", "`$` in the value of P", "a name with `_`"] {
        assert_has(&said, note);
    }
    home.write("c.json", "{\n// mine\n}");
    let said = home.run(&["install", "claude-desktop", "--config", "c.json"]).ok();
    assert_has(&said, "no comments or trailing commas (line 2)");
}

#[test]
fn mistakes_are_refused_with_the_cure() {
    let home = Home::new();
    for (arguments, expected) in [
        (&["install", "cursr"][..], "a similar value exists: 'cursor'"),
        (&["install", "cursor", "--name", "my server"], "letters, digits"),
        (&["install", "claude-code", "--name", "workspace"], "reserves"),
        (&["install", "cursor", "--env", "s3cret"], "NAME=VALUE"),
        (&["install", "cursor", "--env", "=s3cret"], "NAME=VALUE"),
        (&["install", "cursor", "--config", "."], "not a file"),
    ] {
        let said = home.run(arguments).failure();
        assert_has(&said, expected);
        assert!(!said.contains("s3cret"));
    }
    assert!(home.names().is_empty());
}

#[test]
fn installs_at_the_same_time_lose_nothing() {
    let home = Home::new();
    let install = |name: &str| home.run(&["install", "cursor", "--name", name]).code == Some(0);
    let names = ["a", "b", "c", "d", "e", "f"];
    let successes = std::thread::scope(|scope| {
        names.map(|name| scope.spawn(move || install(name))).map(|it| it.join().unwrap())
    });
    let servers = &home.json(CURSOR)["mcpServers"];
    assert_eq!(names.map(|name| servers.get(name).is_some()), successes);
}
