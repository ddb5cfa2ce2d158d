//! One message a line, over stdin and stdout or any other pair of byte streams.

mod lines;
mod wire;

use super::relay::{self, Source};
use crate::dispatch::{Call, Connection, Finished, Session};
use crate::error::StartError;
use crate::platform::{self, Widening};
use crate::protocol::{self, RpcError};
use crate::server::Server;
use crate::util::{BoxFuture, unblock};
use lines::{Line, Lines};
use std::io::{Read, Write};
use std::sync::Arc;
use tokio::sync::oneshot;
use wire::{Output, Wire};

impl Server {
    /// Serves over stdin and stdout until stdin closes or the process is told to stop, on the
    /// caller's tokio runtime. It does not read the command line.
    ///
    /// From here on, whatever else in the process prints to stdout goes to stderr, and whatever
    /// reads stdin reads nothing.
    pub async fn serve_stdio(self) -> Result<(), StartError> {
        let guarded =
            platform::take_stdin().and_then(|input| Ok((input, platform::take_stdout()?)));
        let (input, output) = guarded.map_err(|error| {
            StartError(format!("stdin and stdout cannot be taken over: {error}"))
        })?;
        self.serve_until(
            Box::new(Widening::new(input)),
            Box::new(Widening::new(output)),
            Box::pin(platform::stop_signal()),
        )
        .await
    }

    /// Serves the stdio protocol over any two blocking streams, such as a socket's halves, until
    /// `input` ends. The client is trusted with every scope.
    pub async fn serve_streams(
        self,
        input: impl Read + Send + 'static,
        output: impl Write + Send + 'static,
    ) -> Result<(), StartError> {
        let output: Box<dyn Write + Send> = Box::new(output);
        self.serve_until(Box::new(input), Box::new(output), Box::pin(std::future::pending())).await
    }

    async fn serve_until(
        self,
        input: Box<dyn Read + Send>,
        output: Box<dyn Output>,
        mut stop: BoxFuture<()>,
    ) -> Result<(), StartError> {
        crate::runtime::log_to_stderr();
        let core = tokio::select! {
            core = self.start() => core?,
            () = &mut stop => return Ok(()),
        };
        let wire = Wire::new(output);
        let (reading, input_ended) = oneshot::channel();
        let reader = Reader {
            lines: Lines::new(input, core.limits().message_bytes),
            connection: Connection::new(
                core.clone(),
                Session::lasting(),
                Some(Connection::local_caller()),
                wire.clone(),
            ),
            wire: wire.clone(),
            was_refused_by_id: false,
            _reading: reading,
        };
        relay::start(reader, core.runtime.clone())
            .map_err(|error| StartError(format!("no thread could be started: {error}")))?;

        let to_the_end = async {
            _ = input_ended.await;
            core.drain(core.limits().shutdown_grace).await;
            let wire = wire.clone();
            unblock(Box::new(move || wire.flush())).await;
        };
        tokio::select! {
            () = to_the_end => {}
            () = wire.broken() => {}
            () = stop => {}
        }
        wire.abandon();
        core.abort_everything();
        core.drop_state().await;
        Ok(())
    }
}

struct Reader {
    lines: Lines,
    connection: Connection,
    wire: Arc<Wire>,
    /// Whether the start of the last line that was too long held its id.
    was_refused_by_id: bool,
    /// Dropped with the reader.
    _reading: oneshot::Sender<()>,
}

impl Source for Reader {
    fn next(&mut self) -> Option<Call> {
        loop {
            // A blocked write stops the reading too, which is what bounds memory.
            if self.wire.is_full() {
                self.wire.flush();
            }
            let connection = &self.connection;
            let refuse = |id| {
                connection.refuse(id, &RpcError::too_large(connection.core.limits().message_bytes))
            };
            let call = match self.lines.next() {
                Line::Whole(line)
                    if line
                        .trim_ascii()
                        .strip_prefix("\u{feff}".as_bytes())
                        .unwrap_or(line)
                        .trim_ascii()
                        .is_empty() =>
                {
                    None
                }
                Line::Whole(line) => connection.receive(line),
                Line::TooLong(head) => {
                    let id = protocol::id_in_head(head);
                    self.was_refused_by_id = id.is_some();
                    refuse(id)
                }
                Line::EndOfTooLong(_) if self.was_refused_by_id => None,
                Line::EndOfTooLong(tail) => {
                    protocol::id_in_tail(tail).and_then(|id| refuse(Some(id)))
                }
                Line::Incomplete => {
                    self.wire.uncork();
                    self.lines.fill();
                    self.wire.cork();
                    None
                }
                Line::End => {
                    self.wire.uncork();
                    return None;
                }
            };
            if call.is_some() {
                return call;
            }
        }
    }

    fn has_backlog(&self) -> bool {
        self.lines.has_more()
    }

    fn finish(&mut self, finished: Finished) {
        finished.deliver();
    }
}
