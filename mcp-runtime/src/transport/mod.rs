//! Carries messages between a client and the dispatcher.

#[cfg(feature = "http")]
pub(crate) mod http;
mod relay;
mod stdio;
