//! Annotate a function, get a [Model Context Protocol](https://modelcontextprotocol.io) server.
//!
//! ```no_run
//! use mcp_runtime::prelude::*;
//!
//! /// Count the words in a text.
//! #[mcp_tool]
//! fn count_words(text: &str) -> usize {
//!     text.split_whitespace().count()
//! }
//!
//! fn main() -> ExitCode {
//!     server!("words").run()
//! }
//! ```
//!
//! Start at [`mcp_tool`], [`mcp_resource`], [`mcp_prompt`] and [`Server`].
//!
//! | Feature | Adds |
//! |---|---|
//! | `cli` (default) | the commands `list`, `call`, `check`, `dev`, `install` and more, in every server |
//! | `http` | Streamable HTTP and HTTP+SSE, with bearer tokens |
//! | `jwt` | OAuth 2.1 access tokens |
//! | `redis` | many replicas |
//! | `bundle` | the command `bundle`, which writes a `.mcpb` file |

// The core has a few hooks that only these features call.
#![cfg_attr(not(all(feature = "http", feature = "bundle", feature = "redis")), allow(dead_code))]

// Each group uses only the groups above it.
mod caller;
mod json;
mod limits;
mod platform;
mod util;

mod error;
mod info;
mod protocol;

#[cfg(feature = "http")]
mod auth;
mod backplane;
mod hub;
mod runtime;
mod schema;
mod seal;
mod uri_template;

mod ask;
mod context;
mod state;

mod catalog;
mod component;
mod handle;
mod handler;
pub mod middleware;
mod registry;

mod dispatch;

mod server;

pub mod testing;
mod transport;

#[cfg(feature = "cli")]
mod cli;
mod run;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;

pub use ask::{Ask, AskError, Askable, Confirm, Root, Sample};
#[cfg(feature = "http")]
pub use auth::{Auth, AuthError, Verifier};
pub use caller::Caller;
pub use component::{Prompt, Resource, TaskUse, Tool};
pub use context::{Amount, Context};
pub use error::{Error, Explain, Expose, Result, StartError};
pub use handle::ServerHandle;
pub use handler::callback::{Callback, Page, Partial};
pub use handler::output::{Output, Presented};
pub use info::Setting;
pub use limits::Limits;
pub use mcp_runtime_macros::{mcp_prompt, mcp_resource, mcp_tool, mcp_type};
pub use protocol::{
    Audio, Capability, ClientInfo, Content, Image, LogLevel, Message, ResourceContents,
    ResourceLink, Revision, Role, RpcError,
};
pub use registry::Components;
pub use server::Server;
pub use state::State;
#[cfg(feature = "http")]
pub use transport::http::{HttpBody, HttpService};
pub use {schemars, serde, serde_json, tokio, tracing};

/// What most servers need.
pub mod prelude {
    pub use crate::{
        Ask, Audio, Components, Confirm, Content, Context, Error, Explain, Expose, Image, LogLevel,
        Message, Page, Partial, Presented, ResourceContents, ResourceLink, Result, Server,
        ServerHandle, Setting, State, collect, mcp_prompt, mcp_resource, mcp_tool, mcp_type,
        server,
    };
    pub use std::process::ExitCode;
}

/// A [`Server`] with this name, the calling package's version, and every annotated function in the
/// calling module and below it. A function that is also added by hand, included or mounted is
/// served only that way.
#[macro_export]
macro_rules! server {
    ($name:expr $(,)?) => {
        $crate::Server::new($name).version(::core::env!("CARGO_PKG_VERSION")).in_package(
            $crate::__this_module!(),
            ::core::env!("CARGO_PKG_DESCRIPTION"),
            ::core::env!("CARGO_PKG_AUTHORS"),
        )
    };
}

/// The [`Components`] of the calling module and the modules below it: what a library exports for a
/// server to [`include`](Server::include) or [`mount`](Server::mount).
///
/// ```
/// use mcp_runtime::prelude::*;
///
/// pub fn components() -> Components {
///     collect!()
/// }
/// ```
#[macro_export]
macro_rules! collect {
    () => {
        $crate::__this_module!().collect()
    };
}
