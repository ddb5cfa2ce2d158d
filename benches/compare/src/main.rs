//! Measures mcp-runtime beside rmcp and a floor. docs/performance.md describes the method.

mod chart;
mod footprint;
mod workloads;

use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use harness::report::{Table, median, number, verdict};
use harness::{Options, Program, cargo};

use chart::Bar;
use workloads::{Run, Sample, Workload};

/// Name, package and arguments. rmcp runs on both of tokio's runtimes; the better one counts.
const SERVERS: [(&str, &str, &[&str]); 4] = [
    ("ours", "servers/ours", &[]),
    ("rmcp", "servers/rmcp", &[]),
    ("rmcp-1", "servers/rmcp", &["--one-thread"]),
    ("floor", "servers/floor", &[]),
];

#[rustfmt::skip]
const HEADING: &[&str] = &["Name", "Workload", "mcp-runtime", "rmcp", "rmcp, one thread", "Floor", "Floor over best rmcp", "Ours over best rmcp", "Target", "Met"];

fn main() -> Result<()> {
    let options = Options::read();
    if options.wide {
        let mut wide = Command::new(cargo::release("wide")?);
        return Err(wide.args(std::env::args_os().skip(1)).exec().into());
    }
    let mut workloads = workloads::all();
    workloads.retain(|workload| options.wants_row(workload.name));
    let footprint = options.builds && options.wants_row("footprint");
    ensure!(footprint || !workloads.is_empty(), "no row has such a name");

    if !workloads.is_empty() {
        compare(&workloads, &options)?;
    }
    if footprint {
        footprint::print()?;
    }
    Ok(())
}

/// Prints the table, and draws the chart if one was asked for.
fn compare(workloads: &[Workload], options: &Options) -> Result<()> {
    let programs = build(options)?;
    let mut table = Table::new(HEADING);
    let mut bars = Vec::new();
    for workload in workloads {
        let samples = measure(workload, &programs, options)?;
        let cost = |index: usize| samples[index].map(|sample| workload.metric.cost(sample));
        let peer = [cost(1), cost(2)].into_iter().flatten().reduce(f64::min);
        let ratio = |index| Some(peer? / cost(index)?);
        let (ours, floor) = (ratio(0), ratio(3));

        let mut cells = vec![Some(format!("`{}`", workload.name)), Some(workload.title.into())];
        cells
            .extend(samples.iter().map(|sample| sample.map(|sample| workload.metric.show(sample))));
        cells.extend([floor, ours].map(|ratio| ratio.map(|ratio| number(ratio) + "x")));
        cells.push(Some(format!("{}x", workload.target)));
        cells.push(ours.map(|ratio| verdict(ratio >= workload.target).into()));
        table.row(&Vec::from_iter(cells.into_iter().map(Option::unwrap_or_default)));
        bars.extend(ours.map(|ratio| Bar {
            title: workload.title,
            ratio,
            target: workload.target,
        }));
    }
    if let Some(path) = &options.chart {
        ensure!(!bars.is_empty(), "the chart needs both ours and rmcp");
        std::fs::write(path, chart::draw(&bars))?;
    }
    Ok(())
}

/// One entry for each of [`SERVERS`], empty for those that were not asked for.
fn build(options: &Options) -> Result<Vec<Option<Program>>> {
    let build = |(name, package, arguments): (&str, &str, &[&str])| {
        if !options.wants_column(name) {
            return Ok(None);
        }
        let mut program = options.program(cargo::release(package)?);
        program.words.extend(arguments.iter().map(Into::into));
        Ok(Some(program))
    };
    let programs: Vec<_> = SERVERS.into_iter().map(build).collect::<Result<_>>()?;
    ensure!(programs.iter().any(Option::is_some), "no server has such a name");
    Ok(programs)
}

/// The servers take turns, and a different one opens each round, so that drift hits all alike.
fn measure(
    workload: &Workload,
    programs: &[Option<Program>],
    options: &Options,
) -> Result<Vec<Option<Sample>>> {
    let mut samples = vec![Vec::new(); programs.len()];
    for round in 0..usize::from(options.rounds) {
        for index in (0..programs.len()).map(|turn| (round + turn) % programs.len()) {
            let Some(program) = &programs[index] else {
                continue;
            };
            let sample = (workload.measure)(&Run { program, time: options.sample_time() });
            samples[index].push(
                sample.with_context(|| format!("{} on {}", workload.name, SERVERS[index].0))?,
            );
        }
    }
    let medians = |samples: &Vec<Sample>| {
        (!samples.is_empty()).then(|| Sample {
            wall: median(samples.iter().map(|sample| sample.wall)),
            cpu: median(samples.iter().map(|sample| sample.cpu)),
            bytes: median(samples.iter().map(|sample| sample.bytes)),
        })
    };
    Ok(samples.iter().map(medians).collect())
}
