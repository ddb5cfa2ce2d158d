//! Emits code. Nothing here can fail for a function that has been validated.

mod component;
mod data_type;
mod parameter;

pub(crate) use component::component;
pub(crate) use data_type::data_type;

use proc_macro2::{Ident, Span};

/// A variable that the author's names can neither see nor hide, even from inside `macro_rules!`.
fn local(name: &str) -> Ident {
    Ident::new(&format!("__{name}"), Span::mixed_site())
}
