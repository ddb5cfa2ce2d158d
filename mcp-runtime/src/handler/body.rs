//! A function with its arguments decoded, ready to run.

use super::output::Outcome;
use crate::error::{Error, Result};
use crate::util::BoxFuture;
use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::task::{Context, Poll};

pub(crate) type Job<T = Outcome> = Box<dyn FnOnce() -> T + Send>;

/// One call of a function, not yet started.
pub enum Body {
    /// May block, so it never runs in tokio's async context.
    Sync(Job),
    /// An async function.
    Async(BoxFuture<Outcome>),
    /// Puts the `#[arg(ask)]` questions, and gives what runs after them.
    Asking(BoxFuture<Result<Body>>),
}

/// Turns a panic into an error.
pub(crate) fn catch<T>(job: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(job)).unwrap_or_else(|panic| Err(Error::from_panic(panic)))
}

pub(crate) fn poll_caught<T>(
    work: &mut BoxFuture<Result<T>>,
    cx: &mut Context<'_>,
) -> Poll<Result<T>> {
    catch(|| Ok(work.as_mut().poll(cx))).unwrap_or_else(|error| Poll::Ready(Err(error)))
}

pub(crate) fn catch_async<T>(mut work: BoxFuture<Result<T>>) -> impl Future<Output = Result<T>> {
    poll_fn(move |cx| poll_caught(&mut work, cx))
}

/// Runs `job` on a thread where it may block.
pub(crate) async fn offload<T: Send + 'static>(
    job: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let span = tracing::Span::current();
    tokio::task::spawn_blocking(move || span.in_scope(|| catch(job))).await?
}
