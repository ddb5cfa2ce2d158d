//! One interface to the four ways of reaching a server.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use harness::load::Exchange;
use harness::{Connection, Process, Program, Revision, Transport, system};
use mcp_runtime::testing::{Answer, Client};
use mcp_runtime::tokio::runtime::Runtime;
use serde_json::{Map, Value, json};

use crate::server::{self, Extras};

#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    Stdio,
    Http,
    Client,
    Cli,
}

impl Way {
    pub fn name(self) -> &'static str {
        ["stdio", "http", "client", "cli"][self as usize]
    }
}

pub enum Peer {
    Wire(Box<Wire>),
    Client(Client, Runtime),
    Cli(Program),
}

pub struct Wire {
    pub server: Process,
    pub connection: Connection,
    pub transport: Transport,
}

impl Wire {
    pub fn start(program: &Program, transport: Transport, revision: Revision) -> Result<Self> {
        let mut server = Process::start(program, transport)?;
        let mut connection = server.with(|server| server.connect(revision))?;
        connection.capabilities = json!({ "elicitation": { "form": {} }, "extensions": { "io.modelcontextprotocol/tasks": {} } });
        Ok(Self { server, connection, transport })
    }

    /// Says yes to every round of questions.
    pub fn request(&mut self, method: &str, mut params: Value) -> Result<Value> {
        loop {
            let result = self.server.with(|_| self.connection.request(method, params.clone()))?;
            let Some(questions) = result["inputRequests"].as_object() else {
                return Ok(result);
            };
            let accept = |key: &String| (key.clone(), json!({ "action": "accept", "content": {} }));
            params["inputResponses"] = questions.keys().map(accept).collect::<Map<_, _>>().into();
            params["requestState"] = result["requestState"].clone();
        }
    }
}

impl Peer {
    pub fn start(
        way: Way,
        mut program: Program,
        extras: Extras,
        revision: Revision,
    ) -> Result<Self> {
        program.env.push((crate::EXTRA_TOOLS, extras.tools.to_string()));
        program.env.push((crate::EXTRA_TEMPLATES, extras.templates.to_string()));
        Ok(match way {
            Way::Stdio => Self::Wire(Wire::start(&program, Transport::Pipes, revision)?.into()),
            Way::Http => Self::Wire(Wire::start(&program, Transport::Http, revision)?.into()),
            Way::Cli => Self::Cli(program),
            Way::Client => {
                let mut client =
                    Client::builder(server::build(extras)).on_question(|_, _| Answer::confirm());
                if revision == Revision::V2025_11_25 {
                    client = client.revision(mcp_runtime::Revision::V2025_11_25);
                }
                let runtime = Runtime::new()?;
                Self::Client(
                    runtime.block_on(client.connect()).map_err(|error| anyhow!("{error}"))?,
                    runtime,
                )
            }
        })
    }

    /// The CPU time so far of whichever process holds the server.
    pub fn cpu(&self) -> Result<Duration> {
        match self {
            Self::Wire(wire) => wire.server.cpu(),
            Self::Client(..) => system::cpu(std::process::id()),
            Self::Cli(_) => system::cpu_of_children(),
        }
    }

    pub fn wire(&mut self) -> Result<&mut Wire> {
        let Self::Wire(wire) = self else { bail!("this row needs stdio or HTTP") };
        Ok(wire)
    }

    pub fn exchange(&mut self, exchange: &Exchange) -> Result<()> {
        exchange.run(|method, params| self.request(method, params))
    }

    pub fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        match self {
            Self::Wire(wire) => wire.request(method, params),
            Self::Client(client, runtime) => Ok(runtime.block_on(client.request(method, params))?),
            Self::Cli(program) => {
                let text = |key| params[key].as_str().unwrap_or_default();
                let mut command = program.command();
                match method {
                    "tools/call" => {
                        command.args(["call", text("name"), &params["arguments"].to_string()])
                    }
                    "resources/read" => command.args(["read", text("uri")]),
                    _ => command.arg("list"),
                };
                let output = command.arg("--json").output()?;
                serde_json::from_slice(&output.stdout)
                    .with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())
            }
        }
    }
}
