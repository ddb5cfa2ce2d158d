//! Emits code. Nothing here can fail for a function that has been validated.

mod component;
mod data_type;
mod parameter;

pub(crate) use component::component;
pub(crate) use data_type::data_type;
