//! The helper functions named by `complete = …` and `list = …`.

use super::body::{catch, catch_async, offload};
use super::parameter::{Inject, Need};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::protocol::ResourceLink;
use crate::util::BoxFuture;
use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::Arc;

/// What the user has typed so far, as the first parameter of a `complete = …` function.
/// It dereferences to that text.
///
/// ```
/// use mcp_runtime::prelude::*;
///
/// fn cities(typed: Partial) -> Vec<String> {
///     typed.among(["London", "Lima", "Seoul"])
/// }
///
/// /// Plan a trip.
/// #[mcp_prompt]
/// fn trip(#[arg(complete = cities)] city: &str) -> String {
///     format!("Plan three days in {city}.")
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Partial {
    pub(crate) text: String,
    pub(crate) others: BTreeMap<String, String>,
}

impl Partial {
    /// The value that the user has already given to another argument.
    pub fn argument(&self, name: &str) -> Option<&str> {
        self.others.get(name).map(String::as_str)
    }

    /// The candidates that start with the typed text, in any case.
    pub fn among(&self, candidates: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
        let typed = self.text.to_lowercase();
        let fits = |candidate: &str| candidate.to_lowercase().starts_with(&typed);
        candidates
            .into_iter()
            .filter(|it| fits(it.as_ref()))
            .map(|it| it.as_ref().to_owned())
            .collect()
    }
}

impl Deref for Partial {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

/// What a `list = …` function returns. The function's first parameter is an `Option<String>`:
/// `None` at first, and then the `next` of the page before.
#[derive(Clone, Debug, Default)]
pub struct Page {
    /// The resources on this page.
    pub resources: Vec<ResourceLink>,
    /// Where the next page starts. It travels sealed, so the client cannot read or alter it.
    pub next: Option<String>,
}

/// A sync or async function that takes an `A` and up to three injected parameters, and returns a
/// `T` or a [`Result`] of one. `Marker` only keeps the implementations apart.
#[diagnostic::on_unimplemented(
    message = "this function does not have the signature that the option needs",
    label = "expected `fn({A}, …) -> {T}`",
    note = "it may be async, may return a `Result` of that, and may take `State<_>`, `Context` or `ServerHandle` after the first parameter"
)]
pub trait Callback<A, T, Marker>: Send + Sync + 'static {
    #[doc(hidden)]
    fn needs() -> Vec<Need>;

    #[doc(hidden)]
    fn call(self: Arc<Self>, first: A, context: &Context) -> Option<BoxFuture<Result<T>>>;
}

/// A `T`, or a result of one.
pub trait Fallible<T>: Send + 'static {
    /// Converts it.
    fn into_result(self) -> Result<T>;
}

impl<T: Send + 'static, E: Into<Error> + Send + 'static> Fallible<T> for Result<T, E> {
    fn into_result(self) -> Result<T> {
        self.map_err(Into::into)
    }
}

impl Fallible<Self> for Page {
    fn into_result(self) -> Result<Self> {
        Ok(self)
    }
}

impl Fallible<Self> for Vec<String> {
    fn into_result(self) -> Result<Self> {
        Ok(self)
    }
}

macro_rules! callbacks {
    ($([$($injected:ident)*])*) => {$(
        callbacks!(@one fn(), [$($injected)*], [R: Fallible<T>], |call| offload(move || call().into_result()));
        callbacks!(@one (), [$($injected)*], [R: Future<Output: Fallible<T>> + Send], |call| async move { call().await.into_result() });
    )*};
    (@one $kind:ty, [$($injected:ident)*], [$($bound:tt)*], |$call:ident| $run:expr) => {
        #[diagnostic::do_not_recommend]
        impl<F, A, T, R, $($injected: Inject),*> Callback<A, T, ($kind, $($injected,)*)> for F
        where
            F: Fn(A, $($injected),*) -> R + Send + Sync + 'static,
            A: Send + 'static,
            T: Send + 'static,
            R: 'static,
            $($bound)*
        {
            fn needs() -> Vec<Need> {
                vec![$($injected::need()),*]
            }

            #[allow(non_snake_case, reason = "each value is named after its type")]
            fn call(self: Arc<Self>, first: A, _context: &Context) -> Option<BoxFuture<Result<T>>> {
                $(let $injected = $injected::inject(_context)?;)*
                let $call = move || self(first, $($injected),*);
                Some(Box::pin($run))
            }
        }
    };
}

callbacks!([][I][I J][I J K]);

type Start<A, T> = dyn Fn(A, &Context) -> Option<BoxFuture<Result<T>>> + Send + Sync;

pub(crate) struct Erased<A, T>(Box<Start<A, T>>);

pub(crate) type Completer = Erased<Partial, Vec<String>>;
pub(crate) type Lister = Erased<Option<String>, Page>;

impl<A, T> Erased<A, T> {
    pub(crate) fn new<M, F: Callback<A, T, M>>(function: F, needs: &mut Vec<Need>) -> Self {
        needs.extend(F::needs());
        let function = Arc::new(function);
        Self(Box::new(move |first, context| function.clone().call(first, context)))
    }

    pub(crate) async fn call(&self, first: A, context: &Context) -> Result<T> {
        catch_async(catch(|| {
            (self.0)(first, context).ok_or_else(|| Error::new("The server is shutting down."))
        })?)
        .await
    }
}
