//! Answers messages, whatever carried them and whichever revision they speak.
//!
//! A transport hands bytes to a [`Connection`]. What can be answered at once goes straight to the
//! transport's outlet. Anything else comes back as a [`Call`], and the transport decides which
//! thread runs it.

mod answer;
mod batch;
mod call;
mod complete;
mod connection;
mod core;
mod drive;
mod events;
mod handshake;
mod in_flight;
mod invoke;
mod lists;
#[cfg(feature = "redis")]
mod replicas;
mod session;
mod stored;
mod subscriptions;
mod tasks;
mod trace;

pub(crate) use self::core::{Core, Options};
pub(crate) use call::{Call, Finished};
pub(crate) use connection::Connection;
#[cfg(feature = "http")]
pub(crate) use events::{Event, SessionEvent};
pub(crate) use session::Session;
