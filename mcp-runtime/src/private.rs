//! All that generated code uses. None of it is public API.

pub use crate::ask::Question;
pub use crate::component::Definition;
pub use crate::handler::Probe;
pub use crate::handler::body::Body;
pub use crate::handler::parameter::{Argument, AsyncFn, InUri, Input, Slot, SyncFn};
pub use crate::handler::signature::Signature;
pub use crate::registry::{Module, Registration};
pub use crate::schema::{Form, TypeInfo};
pub use inventory;

/// The traits that [`Probe`] chooses among.
pub mod rungs {
    pub use crate::handler::parameter::{
        HidesDefault as _, IsArgument as _, IsAsk as _, IsInjected as _, ShowsDefault as _,
    };
    pub use crate::handler::returns::{
        GivesData as _, PeelNothing as _, PeelResult as _, PeelWorded as _,
        ResourceGivesContent as _, ResourceGivesOption as _, ToolGivesContent as _,
    };
}

/// The type of a function item.
pub fn type_id_of<F: 'static>(_function: F) -> std::any::TypeId {
    std::any::TypeId::of::<F>()
}

/// The module that the macro stands in.
#[doc(hidden)]
#[macro_export]
macro_rules! __this_module {
    () => {
        $crate::__private::Module {
            path: ::core::module_path!(),
            binary: ::core::option_env!("CARGO_BIN_NAME"),
        }
    };
}
