//! The `tower::Service`: checks each request, and routes it.

use super::guard::{self, Guard};
use super::legacy_sse;
use super::loops::Jobs;
use super::request::Uploads;
use super::response::{self, Refused, Response};
use super::resumption::Resumable;
use super::sessions::Sessions;
use crate::auth::{Auth, Gate};
use crate::caller::Caller;
use crate::dispatch::{Call, Core, SessionEvent};
use crate::error::StartError;
use crate::protocol::RpcError;
use crate::server::Server;
use crate::util::BoxFuture;
use http::header::WWW_AUTHENTICATE;
use http::request::Parts;
use http::{Method, StatusCode};
use http_body::Body;
use std::collections::BTreeSet;
use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::{Arc, Weak};
use std::task::Poll;
use std::time::Duration;

const HOUSEKEEPING: Duration = Duration::from_secs(10);

/// A server as a `tower::Service`, to mount in an app of your own. Paths that end in `/sse`,
/// `/messages` and `/healthz` are those; any other is the MCP endpoint.
///
/// ```
/// use mcp_runtime::prelude::*;
///
/// /// Say hello.
/// #[mcp_tool]
/// fn hello() -> &'static str {
///     "Hello!"
/// }
///
/// # #[tokio::main]
/// # async fn main() -> Result<()> {
/// let mcp = Server::new("greeter").tool(hello).into_http_service().await?;
/// let app: axum::Router = axum::Router::new().nest_service("/mcp", mcp);
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct HttpService {
    pub(super) shared: Arc<Shared>,
    /// The loop that serves this connection, if it is one of ours.
    pub(super) jobs: Option<Arc<Jobs>>,
}

pub(super) struct Shared {
    pub(super) core: Arc<Core>,
    pub(super) gate: Option<Gate>,
    pub(super) sessions: Sessions,
    pub(super) resumable: Resumable,
    pub(super) sse: legacy_sse::Streams,
    pub(super) uploads: Uploads,
    pub(super) is_mounted: bool,
    guard: Guard,
}

/// A request that has passed the guard and the gate.
pub(super) struct Admitted<'a> {
    pub(super) shared: &'a Arc<Shared>,
    pub(super) request: &'a Parts,
    pub(super) caller: Option<Arc<Caller>>,
    jobs: Option<&'a Jobs>,
}

impl Admitted<'_> {
    pub(super) fn subject(&self) -> &str {
        self.caller.as_deref().map_or("", Caller::subject)
    }

    pub(super) fn run(&self, call: Call) {
        match self.jobs {
            Some(jobs) => jobs.push(call),
            None => call.spawn(),
        }
    }
}

impl Server {
    /// Starts the server as a service for an app of your own. It cannot know where that app
    /// listens, so beyond loopback it is for you to set [`auth`](Self::auth) or to guard it.
    pub async fn into_http_service(self) -> Result<HttpService, StartError> {
        self.start_http(None).await
    }

    pub(super) async fn start_http(
        mut self,
        address: Option<SocketAddr>,
    ) -> Result<HttpService, StartError> {
        crate::runtime::log_to_stderr();
        let mut access = std::mem::take(&mut self.access);
        let auth = match (access.auth, Auth::from_env().map_err(StartError)?) {
            (Some(_), Some(_)) => return Err(StartError(
                "authentication is set both by `.auth(…)` and by MCP_AUTH_ variables: remove one"
                    .into(),
            )),
            (given, from_env) => given.or(from_env),
        };
        let exposed = address.filter(|address| !address.ip().to_canonical().is_loopback());
        if let Some(address) = exposed.filter(|_| auth.is_none() && !access.is_anonymous) {
            return Err(StartError(format!(
                "anyone who can reach {address} could call this server: set MCP_AUTH_TOKEN or another kind of \
                 authentication, or pass --allow-anonymous (`allow_anonymous()`)"
            )));
        }
        if let Some(host) = access.hosts.first().filter(|_| auth.is_none() && !access.is_anonymous)
        {
            tracing::warn!(
                "whoever reaches {host} can call this server, unless a proxy authenticates them"
            );
        }
        let core = self.start().await?;
        let scoped: Vec<_> = core
            .options
            .handle
            .catalog()
            .all()
            .filter(|it| !it.definition.scopes.is_empty())
            .cloned()
            .collect();
        let gate = match (auth, scoped.first()) {
            (Some(auth), _) => {
                let scopes: BTreeSet<_> = scoped
                    .iter()
                    .flat_map(|it| &it.definition.scopes)
                    .map(|scope| scope.to_string())
                    .collect();
                Some(auth.start(scopes.into_iter().collect()).await.map_err(StartError)?)
            }
            (None, Some(component)) => {
                return Err(StartError(format!(
                    "{} has scopes, which need authentication over HTTP: set MCP_AUTH_TOKEN or `.auth(…)`",
                    component.definition
                )));
            }
            (None, None) => None,
        };
        access.hosts.extend(gate.as_ref().and_then(Gate::public_host).map(Into::into));
        let shared = Arc::new(Shared {
            guard: Guard::new(&access.hosts, &access.origins, exposed.is_some())?,
            core,
            gate,
            sessions: Sessions::default(),
            resumable: Resumable::new(),
            sse: legacy_sse::Streams::default(),
            uploads: Uploads::default(),
            is_mounted: address.is_none(),
        });
        let weak = Arc::downgrade(&shared);
        tokio::spawn(keep_house(weak.clone()));
        shared.core.on_session_event.get_or_init(|| {
            Box::new(move |event| _ = weak.upgrade().map(|shared| shared.hear(event)))
        });
        Ok(HttpService { shared, jobs: None })
    }
}

async fn keep_house(shared: Weak<Shared>) {
    loop {
        tokio::time::sleep(HOUSEKEEPING).await;
        let Some(shared) = shared.upgrade() else {
            return;
        };
        shared.sessions.close_idle();
        shared.resumable.sweep();
        shared.core.nudge_outlets();
    }
}

impl Shared {
    fn hear(&self, event: SessionEvent) {
        match event {
            SessionEvent::Changed { session, settings } => self.core.apply_settings(
                &session,
                self.sessions.find(&session).as_deref(),
                settings,
            ),
            SessionEvent::Posted { session, caller, message } => {
                if let Some(Ok(Some(call))) = self.sse.receive(&session, caller, message.as_bytes())
                {
                    call.spawn();
                }
            }
            SessionEvent::Missed => {
                let (core, held) = (self.core.clone(), self.sessions.close_unheld());
                self.core.runtime.spawn(async move {
                    for session in held {
                        _ = session.refresh(&core).await;
                    }
                });
            }
        }
    }
}

impl HttpService {
    /// Refuses new requests, closes the open streams, lets calls finish for
    /// [`drain_timeout`](crate::Limits::drain_timeout), and drops the state. Call it when your app
    /// stops: its own graceful shutdown would wait for the streams for ever.
    pub async fn shutdown(&self) {
        let core = &self.shared.core;
        core.drain(core.limits().drain_timeout).await;
        self.shared.sse.end_all();
        core.drop_state().await;
    }

    pub(super) async fn respond(
        self,
        request: http::Request<impl Body>,
    ) -> Result<Response, Infallible> {
        let (request, body) = request.into_parts();
        let path = request.uri.path().trim_end_matches('/');
        let route = if self.shared.is_mounted {
            path.rsplit('/').next().unwrap_or_default()
        } else {
            path.trim_start_matches('/')
        };
        // A load balancer probes by address, and learns nothing here.
        if route == "healthz" {
            let is_closing = *self.shared.core.closing.borrow();
            return Ok(if is_closing {
                response::empty(StatusCode::SERVICE_UNAVAILABLE)
            } else {
                response::json(StatusCode::OK, r#"{"status":"ok"}"#)
            });
        }
        let origin = match self.shared.guard.check(&request) {
            Ok(origin) => origin,
            Err(refused) => return Ok(*refused.0),
        };
        let mut response =
            self.route(route, &request, body).await.unwrap_or_else(|refused| *refused.0);
        if let Some(origin) = origin {
            guard::allow_origin(response.headers_mut(), origin);
        }
        Ok(response)
    }

    async fn route(
        &self,
        route: &str,
        request: &Parts,
        body: impl Body,
    ) -> Result<Response, Refused> {
        let shared = &self.shared;
        if request.method == Method::OPTIONS {
            return Ok(guard::preflight(&request.headers));
        }
        if let Some(metadata) =
            shared.gate.as_ref().and_then(|gate| gate.metadata(request.uri.path()))
        {
            return Ok(response::json(StatusCode::OK, metadata.to_owned()));
        }
        if !(matches!(route, "mcp" | "sse" | "messages")
            || (shared.is_mounted && !request.uri.path().contains("/.well-known/")))
        {
            return Err(Refused::new(
                StatusCode::NOT_FOUND,
                "There is nothing here. The MCP endpoint is /mcp.",
            ));
        }
        // By then our own listener accepts no connection, but a user's app may.
        if shared.is_mounted && *shared.core.closing.borrow() {
            return Err(Refused::unavailable(RpcError::unavailable("The server is stopping.")));
        }
        let caller = match &shared.gate {
            Some(gate) => {
                let admitted = Box::pin(gate.admit(&request.headers)).await;
                Some(admitted.map_err(|refusal| {
                    Refused::new(refusal.status, refusal.message)
                        .with(WWW_AUTHENTICATE, refusal.challenge)
                })?)
            }
            None => None,
        };
        let admitted = Admitted { shared, request, caller, jobs: self.jobs.as_deref() };
        match route {
            "sse" => admitted.open_sse(),
            "messages" => Box::pin(admitted.post_to_sse(body)).await,
            _ => admitted.streamable(body).await,
        }
    }
}

impl<B: Body<Data: Send, Error: Send> + Send + 'static> tower_service::Service<http::Request<B>>
    for HttpService
{
    type Response = Response;
    type Error = Infallible;
    type Future = BoxFuture<Result<Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut std::task::Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<B>) -> Self::Future {
        Box::pin(self.clone().respond(request))
    }
}
