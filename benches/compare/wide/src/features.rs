//! Every feature that is timed at two sizes, and the work that times it.

use anyhow::{Result, ensure};
use harness::load::Exchange;
use harness::{call, text, wrong};
use serde_json::{Value, json};

use crate::peer::Peer;
use crate::peer::Way::{self, Cli, Client, Http, Stdio};
use crate::services::Issuer;
use crate::streams::Audience;

/// The timed work. Whatever is done to make one is not timed.
pub type Job = Box<dyn FnMut(&mut Peer) -> Result<()>>;

#[derive(Clone, Copy)]
pub struct Feature {
    pub name: &'static str,
    /// What a size counts.
    pub unit: &'static str,
    pub usual: usize,
    pub ways: &'static [Way],
    pub needs: Needs,
    pub job: fn(&mut Stage) -> Result<Job>,
    /// The job leaves something behind, so it runs once on each server.
    pub once: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Needs {
    Nothing,
    Revision2025,
    /// As many as the size.
    Tools,
    Templates,
    Issuer,
    Redis,
}

pub struct Stage<'a> {
    pub peer: &'a mut Peer,
    pub size: usize,
    pub issuer: &'a Issuer,
}

#[rustfmt::skip]
pub fn all() -> Vec<Feature> {
    const ALL: &[Way] = &[Stdio, Http, Client, Cli];
    const NO_CLI: &[Way] = &[Stdio, Http, Client];
    const WIRE: &[Way] = &[Stdio, Http];
    let row = |name, usual, unit, ways, job| Feature { name, unit, usual, ways, job, needs: Needs::Nothing, once: false };
    let with = |needs, feature| Feature { needs, ..feature };
    let once = |feature| Feature { once: true, ..feature };
    vec![
        row("sync-calls", 10, "call", ALL, |stage| each(sums("add", stage.size))),
        row("async-calls", 10, "call", ALL, |stage| each(sums("add_async", stage.size))),
        row("async-in-flight", 500, "call", &[Stdio], in_flight),
        row("constrained", 200, "item", ALL, |stage| each([order(items(stage.size, json!(2), "express"), stage.size)])),
        row("repaired", 200, "item", ALL, |stage| each([order(items(stage.size, json!("2"), "Express"), stage.size)])),
        row("repaired-from-text", 200, "item", ALL, |stage| each([order(items(stage.size, json!(2), "express").to_string().into(), stage.size)])),
        row("refused", 200, "item", NO_CLI, |stage| each([refused(stage.size)])),
        // Linux allows one argument 128 KiB.
        row("escapes", 8, "kB", &[Cli], |stage| each([echo(ESCAPES, stage.size)])),
        row("escapes", 100, "kB", NO_CLI, |stage| each([echo(ESCAPES, stage.size)])),
        row("korean", 8, "kB", &[Cli], |stage| each([echo(KOREAN, stage.size)])),
        row("korean", 100, "kB", NO_CLI, |stage| each([echo(KOREAN, stage.size)])),
        row("image", 300, "kB", ALL, |stage| each([image(stage.size)])),
        row("progress", 100, "step", NO_CLI, |stage| each([progress(stage.size)])),
        with(Needs::Tools, row("tools-list", 1000, "tool", ALL, |stage| list("tools/list", "tools", "extra_", stage.size))),
        with(Needs::Tools, row("tools-call-one", 1000, "tool", ALL, |stage| each([call_last(stage.size - 1)]))),
        with(Needs::Templates, row("templates-list", 1000, "template", ALL, |stage| list("resources/templates/list", "resourceTemplates", "extra_", stage.size))),
        with(Needs::Templates, row("templates-read-one", 1000, "template", ALL, |stage| each([read_last(stage.size - 1)]))),
        row("paging", 1000, "resource", NO_CLI, |stage| list("resources/list", "resources", "note ", stage.size)),
        row("completion", 100, "candidate", NO_CLI, |stage| each([completion(stage.size)])),
        row("questions", 2, "question", NO_CLI, |stage| each([interview(stage.size)])),
        with(Needs::Revision2025, row("questions-2025", 2, "question", NO_CLI, |stage| each([interview(stage.size)]))),
        with(Needs::Issuer, row("jwt-one-token", 100, "call", &[Http], |stage| jwt(stage, |_| 0))),
        with(Needs::Issuer, once(row("jwt-new-tokens", 200, "call", &[Http], |stage| jwt(stage, |call| call + 1)))),
        row("fan-out", 100, "subscriber", WIRE, fan_out),
        with(Needs::Redis, row("fan-out-redis", 100, "subscriber", &[Http], fan_out)),
        once(row("tasks", 300, "task", WIRE, tasks)),
        with(Needs::Redis, once(row("tasks-redis", 300, "task", WIRE, tasks))),
    ]
}

const ESCAPES: &str = "{\"path\": \"C:\\temp\\a.txt\"}\r\n\tlet name = \"x\";\n";
const KOREAN: &str = "다람쥐 헌 쳇바퀴에 타고파. \"안녕하세요\"\n";

fn each(exchanges: impl IntoIterator<Item = Exchange>) -> Result<Job> {
    let exchanges = Vec::from_iter(exchanges);
    Ok(Box::new(move |peer| exchanges.iter().try_for_each(|exchange| peer.exchange(exchange))))
}

pub fn sums(tool: &str, count: usize) -> Vec<Exchange> {
    (0..count).map(|a| Exchange::text(tool, json!({ "a": a, "b": 7 }), a + 7)).collect()
}

fn in_flight(stage: &mut Stage) -> Result<Job> {
    let (size, params) = (stage.size, call("sleep", json!({ "ms": 200 })));
    Ok(Box::new(move |peer| {
        let connection = &mut peer.wire()?.connection;
        let request = connection.prepare("tools/call", params.clone());
        (0..size).try_for_each(|_| connection.send(&request).map(drop))?;
        for _ in 0..size {
            let answer = connection.receive_json()?;
            ensure!(text(&answer["result"]) == Some("200"), wrong(&answer));
        }
        Ok(())
    }))
}

fn items(size: usize, count: Value, speed: &str) -> Value {
    (0..size).map(|n| json!({ "sku": format!("AB-{n}"), "count": count, "speed": speed })).collect()
}

fn order(items: Value, size: usize) -> Exchange {
    Exchange::text("order", json!({ "items": items }), size * 2)
}

fn refused(size: usize) -> Exchange {
    let params = call("order", json!({ "items": items(size, json!(100), "exprss") }));
    Exchange::new("tools/call", params, |result| {
        result["isError"] == true && result["content"][0]["text"].to_string().contains("items[0]")
    })
}

fn echo(phrase: &str, kilobytes: usize) -> Exchange {
    let text = phrase.repeat(kilobytes * 1000 / phrase.len());
    Exchange::text("echo", json!({ "text": text }), text)
}

fn image(kilobytes: usize) -> Exchange {
    let bytes = kilobytes * 1000;
    Exchange::new("tools/call", call("image", json!({ "bytes": bytes })), move |result| {
        let base64 = result["content"][0]["data"].as_str().unwrap_or_default();
        base64.starts_with("AAECAwAB") && base64.len() == bytes.div_ceil(3) * 4
    })
}

fn progress(steps: usize) -> Exchange {
    let params = json!({ "name": "march", "arguments": { "steps": steps }, "_meta": { "progressToken": 1 } });
    Exchange::new("tools/call", params, move |result| text(result) == Some(&steps.to_string()))
}

fn call_last(last: usize) -> Exchange {
    Exchange::text(&format!("extra_{last}"), json!({}), last)
}

fn read_last(last: usize) -> Exchange {
    let params = json!({ "uri": format!("extra://shelf/{last}/42") });
    Exchange::new("resources/read", params, move |result| {
        result["contents"][0]["text"] == last.to_string().as_str()
    })
}

fn completion(candidates: usize) -> Exchange {
    let params = json!({ "ref": { "type": "ref/prompt", "name": "pick" }, "argument": { "name": "city", "value": candidates.to_string() } });
    Exchange::new("completion/complete", params, move |result| {
        result["completion"]["values"][99] == format!("{candidates} city 99")
    })
}

fn interview(questions: usize) -> Exchange {
    Exchange::text("interview", json!({ "questions": questions }), questions)
}

/// Follows the pages of a list until it has seen `size` names that start with `prefix`.
fn list(method: &'static str, key: &'static str, prefix: &'static str, size: usize) -> Result<Job> {
    Ok(Box::new(move |peer| {
        let (mut seen, mut params) = (0, json!({}));
        loop {
            let page = peer.request(method, params)?;
            let names = page[key]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(|entry| entry["name"].as_str());
            seen += names.filter(|name| name.starts_with(prefix)).count();
            if seen == size {
                return Ok(());
            }
            ensure!(seen < size && page["nextCursor"].is_string(), "{seen} entries, not {size}");
            params = json!({ "cursor": page["nextCursor"] });
        }
    }))
}

fn jwt(stage: &mut Stage, user_of_call: fn(usize) -> usize) -> Result<Job> {
    let sum = sums("add", 1).remove(0);
    ensure!(stage.peer.exchange(&sum).is_err(), "a call with no token was served");
    // The first call fetches the issuer's keys.
    stage.peer.wire()?.connection.authorize(&stage.issuer.token(0)?);
    stage.peer.exchange(&sum)?;
    let tokens = (0..stage.size).map(|call| stage.issuer.token(user_of_call(call)));
    let tokens: Vec<_> = tokens.collect::<Result<_>>()?;
    Ok(Box::new(move |peer| {
        tokens.iter().try_for_each(|token| {
            peer.wire()?.connection.authorize(token);
            peer.exchange(&sum)
        })
    }))
}

fn fan_out(stage: &mut Stage) -> Result<Job> {
    let mut audience = Audience::gather(stage.peer.wire()?, stage.size)?;
    Ok(Box::new(move |peer| audience.notify(peer.wire()?)))
}

/// Starts all the tasks, then polls each until it has its result.
fn tasks(stage: &mut Stage) -> Result<Job> {
    let size = stage.size;
    stage.peer.exchange(&sums("add", 1)[0])?;
    Ok(Box::new(move |peer| {
        let start = |a| peer.request("tools/call", call("add_task", json!({ "a": a, "b": 7 })));
        let tasks: Vec<_> = (0..size).map(start).collect::<Result<_>>()?;
        for (a, mut task) in tasks.into_iter().enumerate() {
            ensure!(task["resultType"] == "task", wrong(&task));
            while task["status"] == "working" {
                task = peer.request("tasks/get", json!({ "taskId": task["taskId"] }))?;
            }
            ensure!(text(&task["result"]) == Some(&(a + 7).to_string()), wrong(&task));
        }
        Ok(())
    }))
}
