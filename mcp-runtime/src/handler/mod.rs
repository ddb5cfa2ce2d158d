//! How a plain function becomes something that the dispatcher can call: what it takes
//! (`parameter`, `supplier`, `options`), what it gives back (`peel`, `returns`, `output`), and how it
//! is run (`body`).

pub(crate) mod body;
pub(crate) mod callback;
pub(crate) mod options;
pub(crate) mod output;
pub(crate) mod parameter;
pub(crate) mod peel;
pub(crate) mod returns;
pub(crate) mod signature;
pub(crate) mod supplier;

use std::marker::PhantomData;

/// Picks an implementation by a type and not by its spelling. Generated code calls a method on
/// `&&Probe<T>`, and the compiler takes the first of several traits whose receiver fits.
pub struct Probe<T>(PhantomData<fn() -> T>);

impl<T> Probe<T> {
    /// The only value.
    pub const NEW: Self = Self(PhantomData);
}
