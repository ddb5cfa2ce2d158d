//! The `--wide` mode: every other feature of ours at two sizes, and the server under strain.
//! With [`SERVE`] in its environment, this program is the server under test instead.

mod features;
mod peer;
mod rebuild;
mod server;
mod services;
mod strain;
mod streams;

use std::env;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use harness::report::{Table, median, number, time};
use harness::{Options, Program, Revision, system};

use features::{Feature, Needs, Stage};
use peer::{Peer, Way};
use server::Extras;
use services::Issuer;

const SERVE: &str = "WIDE_SERVE";
const EXTRA_TOOLS: &str = "WIDE_TOOLS";
const EXTRA_TEMPLATES: &str = "WIDE_TEMPLATES";

/// Ten times the input may cost this many times more before its row is marked.
const LINEAR: f64 = 15.0;

/// Seconds for each unit of input.
struct Cost {
    cpu: f64,
    wall: f64,
}

impl Cost {
    fn each(cpu: Duration, wall: Duration, units: usize) -> Self {
        let [cpu, wall] = [cpu, wall].map(|total| total.as_secs_f64() / units as f64);
        Self { cpu, wall }
    }
}

fn main() -> Result<ExitCode> {
    if env::var_os(SERVE).is_some() {
        return Ok(serve());
    }
    let options = Options::read();
    system::raise_descriptor_limit()?;
    let mut program = options.program(env::current_exe()?);
    program.env.push((SERVE, "1".into()));
    let issuer = Issuer::start()?;

    let mut table = Table::new(&[
        "Name",
        "Through",
        "Unit",
        "Sizes",
        "CPU a unit, usual",
        "CPU a unit, 10x",
        "Wall a unit, 10x",
        "CPU growth",
    ]);
    let mut row = |name: &str,
                   way: &str,
                   unit: &str,
                   usual: usize,
                   measure: &dyn Fn(usize) -> Result<Cost>|
     -> Result<()> {
        let both_sizes = |_| Ok((measure(usual)?, measure(usual * 10)?));
        let samples: Result<(Vec<_>, Vec<_>)> = (0..options.rounds).map(both_sizes).collect();
        let (small, large) = samples.with_context(|| format!("{name} through {way}"))?;
        let wall = median(large.iter().map(|cost| cost.wall));
        let [small, large] = [small, large].map(|costs| median(costs.iter().map(|cost| cost.cpu)));
        let growth = large * 10.0 / small;
        let mark = if growth > LINEAR { "**" } else { "" };
        let growth = format!("{mark}{}x{mark}", number(growth));
        let sizes = format!("{usual}, {}", usual * 10);
        table.row(&[
            format!("`{name}`"),
            way.into(),
            unit.into(),
            sizes,
            time(small),
            time(large),
            time(wall),
            growth,
        ]);
        Ok(())
    };
    for feature in features::all().into_iter().filter(|feature| options.wants_row(feature.name)) {
        for &way in feature.ways.iter().filter(|way| options.wants_column(way.name())) {
            let measure = |size| {
                measure(feature, way, size, program.clone(), &issuer, options.sample_time() / 3)
            };
            row(feature.name, way.name(), feature.unit, feature.usual, &measure)?;
        }
    }
    if options.builds && options.wants_row("rebuild") {
        row("rebuild", "cargo", "tool", 20, &rebuild::measure)?;
    }
    let strained = strain::print(&program, &options)?;
    ensure!(strained || !table.is_empty(), "no row has such a name");
    Ok(ExitCode::SUCCESS)
}

fn serve() -> ExitCode {
    let count = |name| env::var(name).ok().and_then(|count| count.parse().ok()).unwrap_or(0);
    server::build(Extras { tools: count(EXTRA_TOOLS), templates: count(EXTRA_TEMPLATES) }).run()
}

/// One sample, from a new server.
fn measure(
    feature: Feature,
    way: Way,
    size: usize,
    mut program: Program,
    issuer: &Issuer,
    time: Duration,
) -> Result<Cost> {
    let (mut extras, mut revision, mut _redis) = (Extras::default(), Revision::V2026_07_28, None);
    match feature.needs {
        Needs::Nothing => {}
        Needs::Revision2025 => revision = Revision::V2025_11_25,
        Needs::Tools => extras.tools = size,
        Needs::Templates => extras.templates = size,
        Needs::Issuer => program.env.extend([
            ("MCP_AUTH_ISSUER", issuer.url.clone()),
            ("MCP_AUTH_RESOURCE", services::AUDIENCE.into()),
        ]),
        Needs::Redis => {
            program.env.push(("MCP_REDIS_URL", _redis.insert(services::redis()?).1.clone()))
        }
    }
    let peer = &mut Peer::start(way, program, extras, revision)?;
    let mut job = (feature.job)(&mut Stage { peer, size, issuer })?;
    if !feature.once {
        job(peer)?;
    }
    let (cpu, start, mut runs) = (peer.cpu()?, Instant::now(), 0);
    while runs == 0 || !feature.once && start.elapsed() < time {
        job(peer)?;
        runs += 1;
    }
    Ok(Cost::each(peer.cpu()? - cpu, start.elapsed(), runs * size))
}
