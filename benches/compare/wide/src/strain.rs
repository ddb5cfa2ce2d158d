//! What one client's worst behaviour costs the others.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use harness::Revision::{V2025_11_25, V2026_07_28};
use harness::Transport::{self, Http, Pipes};
use harness::load::Exchange;
use harness::report::{Table, mebibytes, median, number, time, verdict};
use harness::{Connection, Options, Process, Program, call, text, wrong};
use serde_json::json;

use crate::peer::Wire;
use crate::streams::{self, Audience, NEWS};

struct Check {
    name: &'static str,
    title: &'static str,
    limit: f64,
    show: fn(f64) -> String,
    measure: fn(&Program) -> Result<f64>,
}

#[rustfmt::skip]
fn checks() -> Vec<Check> {
    let row = |name, title, limit, show, measure| Check { name, title, limit, show, measure };
    let mebibyte = f64::from(1 << 20);
    vec![
        row("blocking-stdio-1", "stdio: longest delay while a tool that was fast blocks", 5e-3, time as fn(f64) -> String, |program| delay(program, Pipes, 1)),
        row("blocking-stdio-8", "stdio: the same with eight calls blocking", 5e-3, time, |program| delay(program, Pipes, 8)),
        row("blocking-http-1", "HTTP: longest delay while a tool that was fast blocks", 5e-3, time, |program| delay(program, Http, 1)),
        row("blocking-http-8", "HTTP: the same with eight calls blocking", 5e-3, time, |program| delay(program, Http, 8)),
        row("abandoned", "growth after 20,000 abandoned `initialize` calls", 16.0 * mebibyte, mebibytes, abandoned),
        row("streams-memory", "growth with 2,000 open streams, one flooded and never read", 128.0 * mebibyte, mebibytes, |program| Ok(unread_stream(program)?.0)),
        row("streams-delay", "an update to the other 1,999, after the flood over before", 2.0, |ratio| number(ratio) + "x", |program| Ok(unread_stream(program)?.1)),
    ]
}

/// Returns whether any row was asked for.
pub fn print(program: &Program, options: &Options) -> Result<bool> {
    let mut table = Table::new(&["Name", "Under strain", "Median", "Worst", "Limit", "Met"]);
    for check in checks().into_iter().filter(|check| options.wants_row(check.name)) {
        let samples = (0..options.rounds).map(|_| (check.measure)(program).context(check.name));
        let samples: Vec<_> = samples.collect::<Result<_>>()?;
        let worst = samples.iter().copied().fold(f64::MIN, f64::max);
        let median = median(samples);
        let [shown, worst, limit] = [median, worst, check.limit].map(check.show);
        table.row(&[
            format!("`{}`", check.name),
            check.title.into(),
            shown,
            worst,
            limit,
            verdict(median <= check.limit).into(),
        ]);
    }
    Ok(!table.is_empty())
}

/// The longest that a quick call waits while `blockers` calls of a sync tool hold their threads,
/// after 5,000 calls of that tool have returned at once.
fn delay(program: &Program, transport: Transport, blockers: usize) -> Result<f64> {
    Process::start(program, transport)?.with(|server| {
        // On HTTP eight more connections probe, so that some share a thread with a blocker.
        let count = if transport == Http { blockers + 8 } else { 1 };
        let mut connections: Vec<Connection> =
            (0..count).map(|_| server.connect(V2026_07_28)).collect::<Result<_>>()?;
        let fast = Exchange::text("block", json!({ "ms": 0 }), 0);
        for turn in 0..5000 {
            fast.run(|method, params| connections[turn % count].request(method, params))?;
        }

        let block = connections[0].prepare("tools/call", call("block", json!({ "ms": 300 })));
        let probe = connections[0].prepare("tools/call", call("add", json!({ "a": 1, "b": 2 })));
        (0..blockers).try_for_each(|turn| connections[turn % count].send(&block).map(drop))?;
        let (start, mut longest, mut still_blocked) = (Instant::now(), Duration::ZERO, blockers);
        for turn in
            (blockers..blockers + 8).cycle().take_while(|_| start.elapsed().as_millis() < 50)
        {
            let (connection, sent) = (&mut connections[turn % count], Instant::now());
            connection.send(&probe)?;
            // On stdio, a probe that is held up is answered after the blockers.
            while !receive_either(connection, "3", "300")? {
                still_blocked -= 1;
            }
            longest = longest.max(sent.elapsed());
        }
        for turn in 0..still_blocked {
            receive_either(&mut connections[turn % count], "300", "300")?;
        }
        Ok(longest.as_secs_f64())
    })
}

/// Whether the next answer is `this` rather than `that`.
fn receive_either(connection: &mut Connection, this: &str, that: &str) -> Result<bool> {
    let answer = connection.receive_json()?;
    let text = text(&answer["result"]).filter(|&text| text == this || text == that);
    Ok(text.ok_or_else(|| wrong(&answer))? == this)
}

fn abandoned(program: &Program) -> Result<f64> {
    Process::start(program, Http)?.with(|server| {
        let mut connection = server.connect(V2025_11_25)?;
        let before = server.memory()?;
        (0..20_000).try_for_each(|_| connection.initialize())?;
        Ok(server.memory()? - before)
    })
}

/// The server's growth in bytes, and how many times slower an update reaches the other streams
/// once more has been sent to the unread one than its socket holds.
fn unread_stream(program: &Program) -> Result<(f64, f64)> {
    let wire = &mut Wire::start(program, Http, V2026_07_28)?;
    let idle = wire.server.memory()?;
    let flood = format!("notes://{}", "x".repeat(2000));
    let mut unread = wire.server.connect(V2026_07_28)?;
    streams::listen(&mut unread, &[NEWS, &flood])?;
    let mut audience = Audience::gather(wire, 1999)?;
    let mut time_update = |wire: &mut Wire| -> Result<f64> {
        let time_one = |_| {
            let start = Instant::now();
            audience.notify(wire).map(|()| start.elapsed().as_secs_f64())
        };
        Ok(median((0..5).map(time_one).collect::<Result<Vec<_>>>()?))
    };

    let before = time_update(wire)?;
    let touch = Exchange::text("touch", json!({ "uri": flood }), "touched");
    (0..10_000).try_for_each(|_| touch.run(|method, params| wire.request(method, params)))?;
    let after = time_update(wire)?;
    Ok((wire.server.memory()? - idle, after / before))
}
