//! Where each parameter's value comes from: the client's arguments, or the server.

use super::Probe;
use crate::ask::{Ask, Inquiry};
use crate::context::Context;
use crate::protocol::Member;
use crate::schema::{Arguments, Parameters, TypeInfo};
use crate::state::State;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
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
    /// Nothing that could be missing.
    Nothing,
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
    note = "put `#[mcp_type]` on a type of your own; for another crate's, turn on its `serde` feature and schemars' feature for it",
    note = "a value that the server holds is taken as `State<T>`, and `Confirm` needs `#[arg(ask = \"…\")]`"
)]
pub trait Argument: Sized {
    /// How it is described and decoded.
    fn slot() -> Slot<Self>;
}

#[diagnostic::do_not_recommend]
impl<T: DeserializeOwned + JsonSchema> Argument for T {
    fn slot() -> Slot<T> {
        Slot {
            source: Source::Client(TypeInfo::of::<T>()),
            take: |input| input.next(),
        }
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

/// Marks an `async fn`.
pub struct AsyncFn;
/// Marks any other.
pub struct SyncFn;

/// Holds for [`AsyncFn`].
#[diagnostic::on_unimplemented(
    message = "only an `async fn` can take `Ask`",
    label = "the answer has to be awaited",
    note = "make the function `async`, or ask before it starts with `#[arg(ask = \"…\")]`"
)]
pub trait CanAwait {}

#[diagnostic::do_not_recommend]
impl CanAwait for AsyncFn {}

/// Holds for no type.
#[diagnostic::on_unimplemented(
    message = "this parameter is not a variable of the resource's URI",
    label = "nothing supplies this `{Self}`",
    note = "add `{{name}}` or `{{?name}}` to the URI, or take a value that the server holds as `State<T>`"
)]
pub trait InUri: Sized {
    /// Never called.
    fn slot() -> Slot<Self>;
}

/// First rung of `slot` and `unlisted`.
pub trait IsAsk {
    /// For `Ask`.
    fn slot<F: CanAwait>(&self) -> Slot<Ask<'static>> {
        Slot {
            source: Source::Server(Need::Questions),
            take: |input| input.ask(),
        }
    }

    /// The same.
    fn unlisted<F: CanAwait>(&self) -> Slot<Ask<'static>> {
        self.slot::<F>()
    }
}

impl IsAsk for &&Probe<Ask<'_>> {}

/// Second rung of `slot` and `unlisted`.
pub trait IsInjected<T: Inject> {
    /// For what the server supplies.
    fn slot<F>(&self) -> Slot<T> {
        Slot {
            source: Source::Server(T::need()),
            take: |input| T::inject(input.context),
        }
    }

    /// The same.
    fn unlisted<F>(&self) -> Slot<T> {
        self.slot::<F>()
    }
}

impl<T: Inject> IsInjected<T> for &Probe<T> {}

/// Last rung of `slot` and `unlisted`.
pub trait IsArgument<T> {
    /// For what the client supplies.
    fn slot<F>(&self) -> Slot<T>
    where
        T: Argument,
    {
        <T as Argument>::slot()
    }

    /// For a resource's parameter that its URI does not name: always an error.
    fn unlisted<F>(&self) -> Slot<T>
    where
        T: InUri,
    {
        <T as InUri>::slot()
    }
}

impl<T> IsArgument<T> for Probe<T> {}

/// By way of text, so that an `f32` keeps its shortest form.
pub(super) fn to_value(value: impl Serialize) -> Option<Value> {
    serde_json::from_str(&crate::schema::to_json(&value).ok()?).ok()
}

/// First rung of `show`.
pub trait ShowsDefault<T> {
    /// The default as the schema shows it.
    fn show(&self, default: fn() -> T) -> Option<Value>;
}

impl<T: Serialize> ShowsDefault<T> for &Probe<T> {
    fn show(&self, default: fn() -> T) -> Option<Value> {
        to_value(default())
    }
}

/// Last rung of `show`.
pub trait HidesDefault<T> {
    /// An input-only type's default cannot be shown.
    fn show(&self, _: fn() -> T) -> Option<Value> {
        None
    }
}

impl<T> HidesDefault<T> for Probe<T> {}
