//! What a one-tool server with default features costs to build and to ship.

use std::process::Command;

use anyhow::{Result, ensure};
use harness::report::{Table, number, time, verdict};
use harness::{cargo, system};

/// CPU seconds of a clean debug build, and bytes of the stripped release binary.
fn measure(package: &str) -> Result<[f64; 2]> {
    let release = cargo::release(package)?;
    let scratch = tempfile::tempdir()?;
    let stripped = scratch.path().join("stripped");
    let strip = Command::new("strip").arg("-o").args([&stripped, &release]).status()?;
    ensure!(strip.success(), "strip failed");

    let mut debug = cargo::command(package);
    // Users' dependencies are not built incrementally, but ours would be, as a path dependency.
    debug.env("CARGO_INCREMENTAL", "0").env("RUSTC_WRAPPER", "");
    let before = system::cpu_of_children()?;
    cargo::build(debug.args(["--quiet", "--target-dir"]).arg(scratch.path()))?;
    let cpu = system::cpu_of_children()? - before;
    Ok([cpu.as_secs_f64(), stripped.metadata()?.len() as f64])
}

pub fn print() -> Result<()> {
    let (ours, rmcp) = (measure("one-tool/ours")?, measure("one-tool/rmcp")?);
    let mut table =
        Table::new(&["One-tool server", "mcp-runtime", "rmcp", "Ours over rmcp", "Target", "Met"]);
    let mut row = |index: usize, title: &str, target: &str, show: fn(f64) -> String| {
        let (ours, rmcp) = (ours[index], rmcp[index]);
        let (ratio, met) = (number(rmcp / ours) + "x", verdict(ours <= rmcp));
        table.row(&[title.into(), show(ours), show(rmcp), ratio, target.into(), met.into()]);
    };
    row(0, "clean debug build", "no slower", |seconds| time(seconds) + " CPU");
    row(1, "stripped release binary", "no larger", |bytes| number(bytes / 1e6) + " MB");
    Ok(())
}
