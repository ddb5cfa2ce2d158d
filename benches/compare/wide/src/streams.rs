//! Many subscribers to one resource.

use anyhow::{Result, ensure};
use harness::{Connection, Revision, Transport, call, text, wrong};
use serde_json::json;

use crate::peer::Wire;

pub const NEWS: &str = "notes://news";

pub struct Audience {
    /// One for each subscriber on HTTP. On stdio they all share the server's one connection.
    streams: Vec<Connection>,
    size: usize,
}

pub fn listen(connection: &mut Connection, uris: &[&str]) -> Result<()> {
    let filter = json!({ "notifications": { "resourceSubscriptions": uris } });
    connection.send(&connection.prepare("subscriptions/listen", filter))?;
    let answer = connection.receive_json()?;
    let acknowledged = answer["method"] == "notifications/subscriptions/acknowledged";
    ensure!(
        acknowledged
            && answer["params"]["notifications"]["resourceSubscriptions"].as_array().map(Vec::len)
                == Some(uris.len()),
        wrong(&answer)
    );
    Ok(())
}

impl Audience {
    pub fn gather(wire: &mut Wire, size: usize) -> Result<Self> {
        let mut streams = Vec::new();
        for _ in 0..size {
            if wire.transport == Transport::Http {
                streams.push(wire.server.connect(Revision::V2026_07_28)?);
            }
            listen(streams.last_mut().unwrap_or(&mut wire.connection), &[NEWS])?;
        }
        Ok(Self { streams, size })
    }

    /// Changes the resource, and waits until everyone has heard.
    pub fn notify(&mut self, Wire { connection, .. }: &mut Wire) -> Result<()> {
        connection
            .send(&connection.prepare("tools/call", call("touch", json!({ "uri": NEWS }))))?;
        let mut heard = 0;
        // One message more than there are subscribers: the call's own answer.
        for turn in 0..=self.size {
            let message = self.streams.get_mut(turn).unwrap_or(connection).receive_json()?;
            let is_update = message["method"] == "notifications/resources/updated"
                && message["params"]["uri"] == NEWS;
            ensure!(is_update || text(&message["result"]) == Some("touched"), wrong(&message));
            heard += usize::from(is_update);
        }
        ensure!(heard == self.size, "{heard} of {} subscribers heard", self.size);
        Ok(())
    }
}
