//! Where each parameter's value comes from: the client's arguments, or the server.

use crate::ask::{Ask, Inquiry};
use crate::context::Context;
use crate::protocol::Member;
use crate::schema::{Arguments, Parameters, TypeInfo};
use crate::state::State;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use std::any::{TypeId, type_name};
use std::sync::Arc;

/// Everything that one call's parameters are taken from, in the order of the parameters.
pub struct Input<'a> {
    pub(crate) context: &'a Context,
    pub(crate) inquiry: Option<&'a Arc<Inquiry>>,
    pub(crate) supplied: &'a [Member<'a>],
    pub(crate) parameters: &'a Parameters,
    pub(crate) arguments: Arguments<'a>,
    pub(crate) taken: usize,
}

impl Input<'_> {
    /// For `#[arg(ask)]`.
    pub fn ask(&self) -> Option<Ask<'static>> {
        self.inquiry.cloned().map(Ask::new)
    }

    pub(crate) fn next<T: DeserializeOwned>(&mut self) -> Option<T> {
        self.taken += 1;
        self.arguments.take(self.taken - 1)
    }
}

/// What an injected parameter needs of the server.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    /// The means to add components, so the server declares every kind.
    Handle,
    /// A line to the client, so the server declares logging.
    Context,
    /// A shared value, with its type's name.
    State(TypeId, &'static str),
    /// Questions to the client.
    Questions,
}

/// A parameter that the server supplies.
pub trait Inject: Sized + Send + 'static {
    /// Checked at start-up.
    fn need() -> Need;

    /// `None` only once the server has dropped its state.
    fn inject(context: &Context) -> Option<Self>;
}

impl Inject for Context {
    fn need() -> Need {
        Need::Context
    }

    fn inject(context: &Context) -> Option<Self> {
        Some(context.clone())
    }
}

impl<T: Send + Sync + 'static> Inject for State<T> {
    fn need() -> Need {
        Need::State(TypeId::of::<T>(), type_name::<T>())
    }

    fn inject(context: &Context) -> Option<Self> {
        context.state()
    }
}

/// A parameter that the client supplies.
#[diagnostic::on_unimplemented(
    message = "a client cannot send `{Self}` as an argument",
    label = "it has no JSON form or no schema",
    note = "a type of your own needs `#[mcp_type]` or `#[mcp_type(input)]` on it",
    note = "another crate's type needs that crate's `serde` feature, and a schema: for `Uuid`, `cargo add schemars -F uuid1`",
    note = "a value that the server holds is taken as `State<T>`, with no `#[arg]`"
)]
pub trait Argument: Sized {
    /// How it is described and decoded.
    fn slot() -> Slot<Self>;
}

#[diagnostic::do_not_recommend]
impl<T: DeserializeOwned + JsonSchema> Argument for T {
    fn slot() -> Slot<T> {
        Slot { source: Source::Client(TypeInfo::of::<T>()), take: |input| input.next() }
    }
}

/// A parameter that can be called `_`.
#[diagnostic::on_unimplemented(
    message = "the client needs a name for this `{Self}`",
    label = "write a name in place of the `_` before this"
)]
pub trait Unnamed: Sized {
    /// How it is injected.
    fn slot() -> Slot<Self>;
}

#[diagnostic::do_not_recommend]
impl<T: Inject> Unnamed for T {
    fn slot() -> Slot<T> {
        Slot::injected()
    }
}

/// Who supplies a parameter.
#[derive(Clone, Copy)]
pub enum Source {
    /// An argument of this type.
    Client(TypeInfo),
    /// Injected.
    Server(Need),
}

/// One parameter of type `T`. Nothing here has a bound, so a bad type is reported only once.
pub struct Slot<T> {
    /// For the signature.
    pub source: Source,
    /// `None` means that a problem was noted in the input.
    pub take: fn(&mut Input<'_>) -> Option<T>,
}

impl<T> Slot<T> {
    pub(super) fn injected() -> Self
    where
        T: Inject,
    {
        Self { source: Source::Server(T::need()), take: |input| T::inject(input.context) }
    }

    /// Takes an argument that has a default.
    pub fn take_or(
        take: fn(&mut Input<'_>) -> Option<T>,
        input: &mut Input<'_>,
        default: fn() -> T,
    ) -> Option<T> {
        if input.arguments.is_given(input.taken) {
            return take(input);
        }
        input.taken += 1;
        Some(default())
    }
}
