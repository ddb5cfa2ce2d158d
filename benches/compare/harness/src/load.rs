//! Keeping requests in flight while checking every answer.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use memchr::memmem::Finder;
use serde_json::Value;

use crate::{Connection, Request};

/// A request, and how to tell its right result.
pub struct Exchange {
    method: &'static str,
    params: Value,
    is_right: Box<dyn Fn(&Value) -> bool>,
}

impl Exchange {
    pub fn new(
        method: &'static str,
        params: Value,
        is_right: impl Fn(&Value) -> bool + 'static,
    ) -> Self {
        Self { method, params, is_right: Box::new(is_right) }
    }

    /// A call whose result is one text.
    pub fn text(tool: &str, arguments: Value, text: impl ToString) -> Self {
        let text = text.to_string();
        Self::new("tools/call", crate::call(tool, arguments), move |result| {
            crate::text(result) == Some(&text)
        })
    }

    /// Sends it through `request`, and checks the result.
    pub fn run(&self, request: impl FnOnce(&str, Value) -> Result<Value>) -> Result<()> {
        let result = request(self.method, self.params.clone())?;
        ensure!((self.is_right)(&result), crate::wrong(&result));
        Ok(())
    }
}

/// An exchange that is ready to send.
struct Prepared {
    exchange: Exchange,
    request: Request,
    /// The bytes before and after the id in an answer that was parsed and found right.
    proven: Option<(Vec<u8>, Vec<u8>)>,
}

/// Goes round a list of exchanges.
pub struct Load {
    connections: Vec<Connection>,
    exchanges: Vec<Prepared>,
    in_flight: usize,
}

impl Load {
    pub fn new(connections: Vec<Connection>, exchanges: Vec<Exchange>, in_flight: usize) -> Self {
        let prepare = |exchange: Exchange| Prepared {
            request: connections[0].prepare(exchange.method, exchange.params.clone()),
            exchange,
            proven: None,
        };
        let exchanges = exchanges.into_iter().map(prepare).collect();
        Self { connections, exchanges, in_flight }
    }

    /// Fills the window, refills it until `time` is up, and returns when each answer came.
    pub fn run(&mut self, time: Duration) -> Result<Vec<Duration>> {
        let start = Instant::now();
        let count = self.connections.len();
        let mut waiting: Vec<Waiting> = (0..count).map(|_| Waiting::default()).collect();
        let mut arrivals = Vec::new();
        let (mut sent, mut sending) = (0, true);
        loop {
            while sending && sent < arrivals.len() + self.in_flight {
                let which = sent % self.exchanges.len();
                let id = self.connections[sent % count].send(&self.exchanges[which].request)?;
                waiting[sent % count].insert(id, which);
                sent += 1;
            }
            if arrivals.len() == sent {
                return Ok(arrivals);
            }
            let turn = arrivals.len() % count;
            let answer = self.connections[turn].receive()?;
            let elapsed = start.elapsed();
            check(answer, &mut waiting[turn], &mut self.exchanges)?;
            arrivals.push(elapsed);
            sending = elapsed < time;
        }
    }
}

/// Parsing every answer would make the driver the bottleneck. So one that has the very bytes of a
/// proven answer to the same request, but for its id, is taken as proven too.
fn check(answer: &[u8], waiting: &mut Waiting, exchanges: &mut [Prepared]) -> Result<()> {
    let unexpected = || format!("unexpected: {:.600}", String::from_utf8_lossy(answer));
    let (before, id, after) = split_at_id(answer).with_context(unexpected)?;
    let prepared = &mut exchanges[waiting.remove(&id).with_context(unexpected)?];
    if !matches!(&prepared.proven, Some(proven) if proven.0 == before && proven.1 == after) {
        let answer: Value = serde_json::from_slice(answer).with_context(unexpected)?;
        let right = answer["id"] == id && (prepared.exchange.is_right)(&answer["result"]);
        ensure!(right, crate::wrong(&answer));
        prepared.proven = Some((before.into(), after.into()));
    }
    Ok(())
}

fn split_at_id(answer: &[u8]) -> Option<(&[u8], u64, &[u8])> {
    static KEY: LazyLock<Finder> = LazyLock::new(|| Finder::new(r#""id":"#));
    let (before, rest) = answer.split_at(KEY.find(answer)? + KEY.needle().len());
    let (digits, after) = rest.split_at(rest.iter().position(|byte| !byte.is_ascii_digit())?);
    Some((before, str::from_utf8(digits).ok()?.parse().ok()?, after))
}

/// Which exchange each unanswered id belongs to.
type Waiting = rustc_hash::FxHashMap<u64, usize>;

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(id: u64, text: &str) -> Vec<u8> {
        format!(r#"{{"id":{id},"result":{{"content":[{{"text":"{text}"}}]}}}}"#).into()
    }

    #[test]
    fn a_wrong_or_repeated_answer_fails_even_after_a_right_one() -> Result<()> {
        let (reader, writer) = std::io::pipe()?;
        let connection =
            Connection::new(reader.into(), writer.into(), crate::Revision::V2026_07_28);
        let mut load = Load::new(vec![connection], vec![Exchange::text("add", Value::Null, 3)], 1);
        let mut waiting: Waiting = (1..=3).map(|id| (id, 0)).collect();
        let mut passes =
            |id, text| check(&answer(id, text), &mut waiting, &mut load.exchanges).is_ok();
        assert!(passes(1, "3") && passes(2, "3"));
        assert!(!passes(2, "3") && !passes(3, "4") && !passes(9, "3"));
        Ok(())
    }
}
