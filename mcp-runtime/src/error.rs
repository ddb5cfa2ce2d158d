//! Errors, and which of their text a client may see.

use crate::protocol::RpcError;
use std::any::{Any, TypeId};
use std::borrow::Cow;
use std::fmt;

/// The result of a tool, a resource or a prompt.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed.
///
/// Text that you wrote for the client reaches it: [`Error::new`], [`Explain::explain`], or a
/// `String` or `&str` error. Any other error that `?` converts may hold keys, SQL or paths, so it
/// goes to the log, and the client gets a reference to that line.
///
/// Like `anyhow::Error`, this converts from every error and so is not a `std::error::Error` itself.
pub struct Error(pub(crate) Box<Failure>);

pub(crate) enum Failure {
    Public { message: String, cause: Option<String> },
    Private(String),
    Panic(String),
    Arguments(String),
    NotFound,
    Protocol(RpcError),
}

impl Error {
    /// An error whose message the client sees.
    pub fn new(message: impl Into<String>) -> Self {
        Failure::Public { message: message.into(), cause: None }.into()
    }

    /// Says that a resource does not exist, as returning `None` does.
    pub fn not_found() -> Self {
        Failure::NotFound.into()
    }

    pub(crate) fn from_panic(payload: Box<dyn Any + Send>) -> Self {
        let text = payload
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(payload.downcast_ref::<&str>().copied());
        Failure::Panic(format!("panicked: {}", text.unwrap_or("with no message"))).into()
    }

    fn explained(self, message: String) -> Self {
        Failure::Public { message, cause: Some(format!("{self:?}")) }.into()
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self(Box::new(failure))
    }
}

impl<E: Into<Box<dyn std::error::Error + Send + Sync>> + 'static> From<E> for Error {
    fn from(error: E) -> Self {
        let plain_text =
            [TypeId::of::<String>(), TypeId::of::<&str>(), TypeId::of::<Cow<'_, str>>()];
        let text = with_causes(&*error.into());
        if plain_text.contains(&TypeId::of::<E>()) {
            Self::new(text)
        } else {
            Failure::Private(text).into()
        }
    }
}

pub(crate) fn with_causes(error: &dyn std::error::Error) -> String {
    let causes = std::iter::successors(error.source(), |cause| cause.source());
    causes.fold(error.to_string(), |text, cause| format!("{text}: {cause}"))
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match &*self.0 {
            Failure::Public { message, .. } | Failure::Protocol(RpcError { message, .. }) => {
                message
            }
            Failure::Private(text) | Failure::Panic(text) | Failure::Arguments(text) => text,
            Failure::NotFound => "not found",
        })
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.0 {
            Failure::Public { message, cause: Some(cause) } if cause != message => {
                write!(f, "{message}: {cause}")
            }
            _ => write!(f, "{self}"),
        }
    }
}

/// Says what the client is told about an `Err` or a `None`.
///
/// ```
/// use mcp_runtime::prelude::*;
///
/// /// Read the settings.
/// #[mcp_tool]
/// fn settings() -> Result<String> {
///     std::fs::read_to_string("settings.toml").explain("The settings cannot be read.")
/// }
/// ```
pub trait Explain<T> {
    /// Sends `message` to the client. The error itself goes to the log.
    fn explain(self, message: impl Into<String>) -> Result<T>;
}

/// Sends an error's own text to the client.
pub trait Expose<T> {
    /// Sends the error's text and its causes. Use it where these cannot hold a secret.
    fn expose(self) -> Result<T>;
}

impl<T, E: Into<Error>> Explain<T> for Result<T, E> {
    fn explain(self, message: impl Into<String>) -> Result<T> {
        self.map_err(|error| error.into().explained(message.into()))
    }
}

impl<T> Explain<T> for Option<T> {
    fn explain(self, message: impl Into<String>) -> Result<T> {
        self.ok_or_else(|| Error::new(message))
    }
}

impl<T, E: Into<Error>> Expose<T> for Result<T, E> {
    fn expose(self) -> Result<T> {
        self.map_err(|error| {
            let error = error.into();
            let text = error.to_string();
            error.explained(text)
        })
    }
}

/// Why a server could not start, or could not take a new component.
#[derive(Clone, PartialEq, Eq)]
pub struct StartError(pub(crate) String);

impl fmt::Display for StartError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

// `main` and `unwrap` print `Debug`, and the text is what a person needs there.
impl fmt::Debug for StartError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for StartError {}
