//! Building the programs under test.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// The directory of the benchmark's workspace.
pub fn workspace() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

/// `cargo build` for the one package in `directory`, so that no other's features reach it.
pub fn command(directory: impl AsRef<Path>) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--message-format=json-render-diagnostics", "--manifest-path"]);
    cargo.arg(workspace().join(directory).join("Cargo.toml"));
    // `cargo run` sets these for the driver. Build scripts that watch them would run again.
    for (name, _) in std::env::vars_os() {
        let set_by_cargo = |prefix| name.to_string_lossy().starts_with(prefix);
        if ["CARGO_PKG_", "CARGO_MANIFEST_"].into_iter().any(set_by_cargo) {
            cargo.env_remove(name);
        }
    }
    cargo
}

/// Runs a [`command`], and returns the binary that it made.
pub fn build(cargo: &mut Command) -> Result<PathBuf> {
    let output = cargo.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "the build failed");
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    let binary = |message: Value| message["executable"].as_str().map(PathBuf::from);
    let binary = messages.map_while(Result::ok).find_map(binary);
    binary.context("the build made no binary")
}

/// Builds the package in `directory` with the default release profile.
pub fn release(directory: &str) -> Result<PathBuf> {
    build(command(directory).arg("--release"))
}
