//! Reads and writes JSON in place, so that no message is built as a tree.

pub(crate) mod cursor;
mod write;

pub(crate) use write::{Object, object, to_object};
