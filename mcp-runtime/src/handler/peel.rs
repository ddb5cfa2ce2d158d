//! Takes any `Result` off a return type, and decides by the error's type whether its text was written
//! for the client.

use super::Probe;
use crate::error::{Error, Failure, Result, with_causes};
use std::borrow::Cow;
use std::fmt::Display;

/// A return type `R` whose success is a `T`.
pub struct Peeled<R, T>(pub(super) fn(R) -> Result<T>);

/// An error type whose text was written for the client, or that knows which of it was.
pub trait Worded {
    /// Converts it.
    fn into_error(self) -> Error;
}

impl Worded for Error {
    fn into_error(self) -> Error {
        self
    }
}

macro_rules! worded {
    ($($text:ty),*) => {$(
        impl Worded for $text {
            fn into_error(self) -> Error {
                Error::new(self)
            }
        }
    )*};
}

worded!(String, &str, Cow<'_, str>);

/// Any other error type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the error of an MCP function",
    label = "the error type has no text",
    note = "implement `Display` for it, or return `mcp_runtime::Result<T>`"
)]
pub trait Unworded {
    /// Converts it, for the log.
    fn into_error(self) -> Error;
}

#[diagnostic::do_not_recommend]
impl<E: Display> Unworded for E {
    fn into_error(self) -> Error {
        // The alternate form is how anyhow shows its causes.
        Failure::Private(format!("{self:#}")).into()
    }
}

/// First rung of `peel`.
pub trait PeelWorded<T, E> {
    /// For a `Result` with a `Worded` error.
    fn peel(&self) -> Peeled<Result<T, E>, T>;
}

impl<T, E: Worded> PeelWorded<T, E> for &&&Probe<Result<T, E>> {
    fn peel(&self) -> Peeled<Result<T, E>, T> {
        Peeled(|result| result.map_err(Worded::into_error))
    }
}

/// Second rung of `peel`.
pub trait PeelError<T, E> {
    /// For an error whose causes belong in the log too.
    fn peel(&self) -> Peeled<Result<T, E>, T>;
}

impl<T, E: std::error::Error> PeelError<T, E> for &&Probe<Result<T, E>> {
    fn peel(&self) -> Peeled<Result<T, E>, T> {
        Peeled(|result| result.map_err(|error| Failure::Private(with_causes(&error)).into()))
    }
}

/// Third rung of `peel`.
pub trait PeelResult<T, E> {
    /// For any other `Result`.
    fn peel(&self) -> Peeled<Result<T, E>, T>
    where
        E: Unworded,
    {
        Peeled(|result| result.map_err(Unworded::into_error))
    }
}

impl<T, E> PeelResult<T, E> for &Probe<Result<T, E>> {}

/// Last rung of `peel`.
pub trait PeelNothing<T> {
    /// For what cannot fail.
    fn peel(&self) -> Peeled<T, T> {
        Peeled(Ok)
    }
}

impl<T> PeelNothing<T> for Probe<T> {}
