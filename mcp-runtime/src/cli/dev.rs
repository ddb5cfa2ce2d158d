//! `dev`: this server in the official Inspector.

use std::io::ErrorKind;
use std::process::Command;

use serde_json::{Map, json};

use super::{Outcome, program, terminal};
use crate::check::plain_name;
use crate::info::Info;

const INSPECTOR: &str = "@modelcontextprotocol/inspector@2";
const OLDEST_NODE: u32 = 22;
const NPX: &str = if cfg!(windows) { "npx.cmd" } else { "npx" };

pub(super) async fn dev(info: &Info) -> Outcome {
    check_node()?;
    // The Inspector withholds the environment, as hosts do. Settings go in a private file, since
    // any user can read a command line.
    let names = info.settings.iter().map(|it| &*it.env).chain(["RUST_LOG"]);
    let env: Map<_, _> = names
        .filter_map(|name| Some((name.to_owned(), std::env::var(name).ok()?.into())))
        .collect();
    let entry = json!({"command": program()?, "args": [], "env": env});
    let config = tempfile::Builder::new().suffix(".json").tempfile()?;
    serde_json::to_writer(
        &config,
        &json!({"mcpServers": {plain_name(&info.name): entry}}),
    )?;

    terminal::note(
        "Starting the MCP Inspector, which npx downloads the first time. Ctrl-C stops it.",
    );
    let mut npx = Command::new(NPX);
    npx.args(["--yes", INSPECTOR, "--config"])
        .arg(config.path());
    // Ctrl-C reaches the Inspector too. Outliving it lets this process delete the file.
    tokio::spawn(tokio::signal::ctrl_c());
    let status = tokio::task::spawn_blocking(move || npx.status()).await?;
    match status.map_err(|why| cannot_run(NPX, &why))?.code() {
        None | Some(0 | 130) => Ok(()),
        Some(code) => Err(format!("npx could not run the Inspector (exit code {code})").into()),
    }
}

fn check_node() -> Outcome {
    let output = Command::new("node").arg("--version").output();
    let output = output.map_err(|why| cannot_run("node", &why))?;
    let version = String::from_utf8_lossy(&output.stdout);
    let major = version.trim_start_matches('v').split('.').next();
    match major.and_then(|major| major.parse::<u32>().ok()) {
        Some(..OLDEST_NODE) => Err(needs_node(&format!("this is {}", version.trim())).into()),
        _ => Ok(()),
    }
}

fn cannot_run(program: &str, why: &std::io::Error) -> String {
    match why.kind() {
        ErrorKind::NotFound => needs_node(&format!("`{program}` is not on PATH")),
        _ => format!("cannot run `{program}`: {why}"),
    }
}

fn needs_node(but: &str) -> String {
    format!(
        "the Inspector needs Node.js {OLDEST_NODE} or later with npx, but {but}. Get it from \
         https://nodejs.org, or use `list` and `call`, which need nothing"
    )
}
