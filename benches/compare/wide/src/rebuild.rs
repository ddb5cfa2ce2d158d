//! A user's edit-and-build loop.

use std::fs;
use std::time::Instant;

use anyhow::Result;
use harness::{cargo, system};

use crate::Cost;

fn source(tools: usize, edit: u32) -> String {
    let tool = |n: usize| {
        let (keyword, offset) = (["", "async "][n % 2], if n == 0 { edit } else { 0 });
        format!(
            "/// Search collection {n}.\n#[mcp_tool(read_only)]\n\
             {keyword}fn search_{n}(query: &str, #[arg(default = 10, range(max = 100))] limit: u32, exact: Option<bool>) -> Result<String> {{\n\
             Ok(format!(\"{n} {{query}} {{limit}} {{exact:?}} {{}}\", {offset}_u32))\n}}\n"
        )
    };
    let tools: String = (0..tools).map(tool).collect();
    format!(
        "use mcp_runtime::prelude::*;\n{tools}fn main() -> ExitCode {{ server!(\"user\").run() }}\n"
    )
}

/// Changes one tool's body in a crate that has been built, and times the debug build.
pub fn measure(tools: usize) -> Result<Cost> {
    let scratch = cargo::workspace().join("target/rebuild");
    let directory = scratch.join(tools.to_string());
    fs::create_dir_all(directory.join("src"))?;
    if !directory.join("Cargo.lock").exists() {
        fs::copy(cargo::workspace().join("Cargo.lock"), directory.join("Cargo.lock"))?;
    }
    let manifest = format!(
        "[workspace]\n[package]\nname = \"user-{tools}\"\nedition = \"2024\"\n\
         [dependencies]\nmcp-runtime.path = \"../../../../../mcp-runtime\"\n"
    );
    fs::write(directory.join("Cargo.toml"), manifest)?;

    let build = |edit| -> Result<Cost> {
        fs::write(directory.join("src/main.rs"), source(tools, edit))?;
        let (cpu, start) = (system::cpu_of_children()?, Instant::now());
        cargo::build(
            cargo::command(&directory)
                .args(["--quiet", "--target-dir"])
                .arg(scratch.join("target")),
        )?;
        Ok(Cost::each(system::cpu_of_children()? - cpu, start.elapsed(), tools))
    };
    build(1)?;
    build(2)
}
