//! Tells by a parameter's type who supplies it. The last rung fits every type and has its bound on
//! the method, so that a type which fits nothing gets one clear error.

use super::Probe;
use super::parameter::{Argument, Inject, Need, Slot, Source};
use crate::ask::{Ask, Confirm};
use crate::state::State;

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
        Slot { source: Source::Server(Need::Questions), take: |input| input.ask() }
    }

    /// The same.
    fn unlisted<F: CanAwait>(&self) -> Slot<Ask<'static>> {
        self.slot::<F>()
    }
}

impl IsAsk for &&Probe<Ask<'_>> {}

/// Holds for no type.
#[diagnostic::on_unimplemented(
    message = "this `Confirm` has no question",
    label = "put `#[arg(ask = \"Are you sure?\")]` before the parameter"
)]
pub trait HasQuestion {
    /// Never called.
    fn slot() -> Slot<Confirm>;
}

/// First rung too.
pub trait IsConfirm {
    /// For a `Confirm` without `ask`: always an error.
    fn slot<F: HasQuestion>(&self) -> Slot<Confirm> {
        F::slot()
    }

    /// The same.
    fn unlisted<F: HasQuestion>(&self) -> Slot<Confirm> {
        F::slot()
    }
}

impl IsConfirm for &&Probe<Confirm> {}

/// First rung too, so that a state which threads cannot share is not taken for an argument.
pub trait IsState<T> {
    /// For a `State`.
    fn slot<F>(&self) -> Slot<State<T>>
    where
        T: Send + Sync + 'static,
    {
        Slot::injected()
    }

    /// The same.
    fn unlisted<F>(&self) -> Slot<State<T>>
    where
        T: Send + Sync + 'static,
    {
        Slot::injected()
    }
}

impl<T> IsState<T> for &&Probe<State<T>> {}

/// Second rung of `slot` and `unlisted`.
pub trait IsInjected<T: Inject> {
    /// For what the server supplies.
    fn slot<F>(&self) -> Slot<T> {
        Slot::injected()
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
