//! Users' config files, as editors and Windows save them.

use mcp_runtime::serde_json;

use crate::home::{FIXTURE, Home, Run, assert_has};

const ZED: &str = r#"// Zed settings
{
	"theme": "Één", // the dark one
	"context_servers": {
		/* Keep this. */
		"other": { "command": "x", "env": { "TOKEN": "s3cret" } }, // and this
		// "off": { "command": "y" },
	},
	"big": 12345678901234567890123.0,
}
"#;

const CODEX: &str = r#"# Codex settings
model = "o3"   # Één

[mcp_servers.other]
command = 'C:\tools\x.exe'
env = { TOKEN = "s3cret" }

# Trusted folders
[projects."/work"]
trust_level = "trusted"
# sandbox = "off"
"#;

fn run(home: &Home, command: &str, host: &str) -> Run {
    home.run(&[command, host, "--config", "config"])
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
}

#[test]
fn install_only_adds_lines_and_uninstall_gives_back_the_original() {
    for (host, sample) in [("zed", ZED), ("codex", CODEX)] {
        let crlf = sample.replace('\n', "\r\n");
        for (saved, text) in [
            (sample.as_bytes().to_vec(), sample),
            (crlf.as_bytes().to_vec(), &crlf),
            (format!("\u{feff}{crlf}").into_bytes(), &crlf),
            (utf16(&crlf, u16::to_le_bytes), &crlf),
            (utf16(sample, u16::to_be_bytes), sample),
        ] {
            let home = Home::new();
            home.write("config", &saved);
            assert!(!run(&home, "install", host).ok().contains("s3cret"));
            assert_eq!(std::fs::read(home.path("config.bak")).unwrap(), saved);

            let installed = home.read("config");
            assert_has(&installed, "cli-fixture");
            let mut lines = installed.split_inclusive('\n');
            assert!(lines.clone().all(|it| it.ends_with("\r\n") == text.contains('\r')));
            for line in text.split_inclusive('\n') {
                assert!(lines.any(|it| it == line), "lost {line:?}:\n{installed}");
            }
            run(&home, "uninstall", host).ok();
            assert_eq!(home.read("config"), text);
        }
    }
}

#[test]
fn files_with_nothing_in_them_work() {
    for text in ["", " \r\n", "\u{feff}", "{}", r#"{"mcpServers": null}"#, r#"{"mcpServers":{}}"#] {
        let home = Home::new();
        home.write("config", text);
        run(&home, "install", "cursor").ok();
        assert_eq!(home.json("config")["mcpServers"]["fixture"]["command"], FIXTURE);
    }
    for (host, comment) in [("vscode", "// only this"), ("codex", "# only this")] {
        let home = Home::new();
        home.write("config", comment);
        run(&home, "install", host).ok();
        assert!(home.read("config").starts_with(&format!("{comment}\n")));
        assert_has(&run(&home, "install", host).ok(), "Nothing to change");
    }
}

#[test]
fn a_byte_order_mark_is_removed_even_if_the_entry_is_right() {
    let home = Home::new();
    run(&home, "install", "claude-desktop").ok();
    let text = home.read("config");
    home.write("config", format!("\u{feff}{text}"));
    assert_has(&run(&home, "install", "claude-desktop").ok(), "byte-order mark");
    assert_eq!(home.read("config"), text);
}

#[test]
fn every_way_to_write_a_toml_table_works() {
    for text in [
        "mcp_servers = { other = { command = \"x\" } }\n",
        "mcp_servers.other.command = \"x\"\n",
        "[mcp_servers]\nother = { command = \"x\" }\n",
        "[mcp_servers.other]\ncommand = \"x\"\n[mcp_servers.other.env]\nA = \"1\"\n",
    ] {
        let home = Home::new();
        home.write("config", text);
        let install = ["install", "codex", "--config", "config", "--env", "B=2"];
        assert_has(&home.run(&install).ok(), "Added");
        assert_has(&home.run(&install).ok(), "Nothing to change");
        run(&home, "uninstall", "codex").ok();
        assert_eq!(home.read("config").replace(' ', ""), text.replace(' ', ""));
    }
}

#[test]
fn uninstall_keeps_the_comments_above_the_entry() {
    let command = serde_json::to_string(FIXTURE).unwrap();
    let toml = format!("[mcp_servers.fixture]\ncommand = {command}\n");
    let json = format!("  \"fixture\": {{\"command\": {command}}}\n");
    for (host, above, entry, below) in [
        ("codex", "[a]\n# off = 1\n", &toml, "[b]\n"),
        ("codex", "[a]\n# off = 1\n", &toml, "# end\n"),
        ("vscode", "{\"servers\": {\n  // \"off\": {},\n", &json, "}}\n"),
    ] {
        let home = Home::new();
        home.write("config", format!("{above}{entry}{below}"));
        run(&home, "uninstall", host).ok();
        assert_eq!(home.read("config"), format!("{above}{below}"));
    }
}

#[test]
fn a_file_that_cannot_be_understood_is_left_alone_and_not_quoted() {
    let deep = "[".repeat(100_000);
    for (host, saved, expected) in [
        ("cursor", &b"{\n\"a\": \"s3cret\"\n\"b\": 2}"[..], "line 2"),
        ("cursor", b"{\n\n\"a\": s3cret}", "line 3"),
        ("cursor", b"{\n\"a\": \"C:\\s3cret\"}", "line 2"),
        ("cursor", b"{\n\"a\": \"caf\xe9 s3cret\"}", "line 2 is not UTF-8"),
        ("cursor", b"\xff\xfe{", "UTF-16"),
        ("cursor", b"[]", "one object"),
        ("cursor", deep.as_bytes(), "line 1"),
        ("cursor", br#"{"mcpServers": ["s3cret"]}"#, "`mcpServers` should be an object"),
        ("cursor", br#"{"mcpServers": {}, "mcpServers": {}}"#, "appears twice"),
        ("codex", b"a = 1\r\ntoken = s3cret\r\n", "line 2"),
        ("codex", b"mcp_servers = \"s3cret\"", "`mcp_servers` should be a table"),
    ] {
        let home = Home::new();
        home.write("config", saved);
        let said = run(&home, "install", host).failure();
        assert_has(&said, expected);
        assert!(!said.contains("s3cret"), "{said}");
        assert_eq!(std::fs::read(home.path("config")).unwrap(), saved);
        assert_eq!(home.names(), ["config"]);
    }
}

#[test]
fn any_text_in_a_value_stays_that_text() {
    let mut random = fastrand::Rng::with_seed(4);
    let alphabet: Vec<char> = "a \"'\\/\n\r\t\x01\x1b\x7f#=,{}[]$é😀\u{2028}".chars().collect();
    for _ in 0..25 {
        let value: String =
            (0..random.usize(..24)).filter_map(|_| random.choice(&alphabet)).collect();
        let home = Home::new();
        home.write(".codex/config.toml", "a = 1\r\n");
        let env = format!("V={value}");
        for host in ["cursor", "codex"] {
            home.run(&["install", host, "--env", &env]).ok();
            assert_has(&home.run(&["install", host, "--env", &env]).ok(), "Nothing to change");
        }
        assert_eq!(home.json(".cursor/mcp.json")["mcpServers"]["fixture"]["env"]["V"], value);
    }
}

#[cfg(unix)]
mod unix {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    fn mode(home: &Home, file: &str) -> u32 {
        fs::metadata(home.path(file)).unwrap().permissions().mode() & 0o777
    }

    fn config_with_mode(mode: u32) -> Home {
        let home = Home::new();
        home.write("config", "{}");
        fs::set_permissions(home.path("config"), Permissions::from_mode(mode)).unwrap();
        home
    }

    #[test]
    fn permissions_are_kept_and_new_files_are_private() {
        for before in [0o600, 0o640, 0o664] {
            let home = config_with_mode(before);
            let said = home.run(&["install", "cursor", "--config", "config", "--env", "A=1"]).ok();
            assert_eq!(said.contains("chmod 600"), before == 0o664);
            assert_eq!((mode(&home, "config"), mode(&home, "config.bak")), (before, 0o600));
            assert_eq!(home.names(), ["config", "config.bak"]);
        }
        let home = Home::new();
        run(&home, "install", "cursor").ok();
        assert_eq!(mode(&home, "config"), 0o600);
    }

    #[test]
    fn a_read_only_file_is_respected() {
        let home = config_with_mode(0o444);
        assert_has(&run(&home, "install", "cursor").failure(), "read-only");
        assert_eq!((home.read("config"), home.names().len()), ("{}".to_owned(), 1));
    }

    #[test]
    fn links_stay_links() {
        for target_exists in [true, false] {
            let home = Home::new();
            home.write(if target_exists { "dotfiles/real" } else { "dotfiles/other" }, "{}");
            symlink("real", home.path("dotfiles/link")).unwrap();
            symlink("dotfiles/link", home.path("config")).unwrap();
            run(&home, "install", "cursor").ok();
            assert!(home.path("config").is_symlink() && home.path("dotfiles/link").is_symlink());
            assert_has(&home.read("dotfiles/real"), "cli-fixture");
        }
        let home = Home::new();
        symlink("config", home.path("config")).unwrap();
        assert_has(&run(&home, "install", "cursor").failure(), "was not changed");
    }
}
