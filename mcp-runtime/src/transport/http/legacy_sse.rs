//! The HTTP+SSE transport: one GET stream carries everything to the client, which POSTs to the
//! address that the stream names first.

use super::body::Events;
use super::exchange::{Exchange, Mode};
use super::response::{self, Refused, Response};
use super::service::Admitted;
use super::{request, sessions};
use crate::caller::Caller;
use crate::dispatch::{Call, Connection, Event, Session, SessionEvent};
use crate::protocol::RpcError;
use crate::util::{Defer, lock};
use http::{Method, StatusCode};
use http_body::Body;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

type Stream = (Connection, Arc<Exchange>);

/// The streams that this replica holds, by session.
#[derive(Default)]
pub(super) struct Streams(Mutex<HashMap<Arc<str>, Stream>>);

impl Streams {
    /// `None` if the stream is not here.
    pub(super) fn receive(
        &self,
        session: &str,
        caller: Option<Arc<Caller>>,
        message: &[u8],
    ) -> Option<Result<Option<Call>, RpcError>> {
        let connection = Connection { caller, ..lock(&self.0).get(session)?.0.clone() };
        let is_behind = connection.outlet.is_congested();
        Some(if is_behind {
            Err(RpcError::unavailable("The event stream is not being read."))
        } else {
            Ok(connection.receive(message))
        })
    }

    pub(super) fn end_all(&self) {
        lock(&self.0).values().for_each(|(_, exchange)| exchange.end());
    }
}

impl Admitted<'_> {
    pub(super) fn open_sse(&self) -> Result<Response, Refused> {
        if self.request.method != Method::GET {
            return Err(Refused::method("GET"));
        }
        request::require_stream(&self.request.headers)?;
        let (shared, exchange, session) =
            (self.shared.clone(), Exchange::new(Mode::Lasting), Session::lasting());
        let connection = Connection::new(
            shared.core.clone(),
            session.clone(),
            self.caller.clone(),
            exchange.clone(),
        );
        lock(&shared.sse.0).insert(session.id.clone(), (connection, exchange.clone()));
        let token =
            shared.core.sealer.seal(&["sse", self.subject()], Session::LIFETIME, &session.id);
        // Where another app has mounted us, only the client knows our prefix.
        let endpoint = format!(
            "event: endpoint\ndata: {}messages?session={token}\n\n",
            if shared.is_mounted { "" } else { "/" }
        );
        let close = Defer::new(move || {
            lock(&shared.sse.0).remove(&session.id);
            session.end_here(&shared.core);
        });
        Ok(response::stream(Some(endpoint), Events::new(exchange, close)))
    }

    pub(super) async fn post_to_sse(&self, body: impl Body) -> Result<Response, Refused> {
        if self.request.method != Method::POST {
            return Err(Refused::method("POST"));
        }
        let core = &self.shared.core;
        let token = self
            .request
            .uri
            .query()
            .and_then(|query| query.split('&').find_map(|pair| pair.strip_prefix("session=")));
        let session: Arc<str> = token
            .and_then(|token| core.sealer.open(&["sse", self.subject()], token).ok())
            .ok_or_else(sessions::unknown)?;
        let bytes =
            self.shared.uploads.read_json(&self.request.headers, body, core.limits()).await?;
        match self.shared.sse.receive(&session, self.caller.clone(), &bytes) {
            Some(call) => {
                call.map_err(Refused::unavailable)?.into_iter().for_each(|call| self.run(call))
            }
            None if core.backplane.is_shared() => {
                let message = String::from_utf8(bytes.into())
                    .map_err(|_| Refused::new(StatusCode::BAD_REQUEST, "The body is not UTF-8."))?;
                let posted = SessionEvent::Posted { session, caller: self.caller.clone(), message };
                core.publish(Event::Session(posted)).await.map_err(Refused::unavailable)?;
            }
            None => return Err(sessions::unknown()),
        }
        Ok(response::empty(StatusCode::ACCEPTED))
    }
}
