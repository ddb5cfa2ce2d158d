//! All that generated code uses. None of it is public API.

pub use crate::ask::Question;
pub use crate::component::Definition;
pub use crate::handler::Probe;
pub use crate::handler::body::Body;
pub use crate::handler::options::{Shown, default_from};
pub use crate::handler::parameter::{Argument, Input, Slot, Unnamed};
pub use crate::handler::signature::Signature;
pub use crate::handler::supplier::{AsyncFn, InUri, SyncFn};
pub use crate::registry::{Module, Registration, identify};
pub use crate::schema::{Form, TypeInfo};
pub use inventory;
pub use mcp_runtime_macros::free_function;

/// The traits that [`Probe`] chooses among.
pub mod rungs {
    pub use crate::handler::options::{
        HidesDefault as _, ShowsDefault as _, ShowsPath as _, ShowsValue as _,
    };
    pub use crate::handler::peel::{
        PeelError as _, PeelNothing as _, PeelResult as _, PeelWorded as _,
    };
    pub use crate::handler::returns::{
        GivesData as _, ResourceGivesContent as _, ResourceGivesOption as _, ToolGivesContent as _,
    };
    pub use crate::handler::supplier::{
        IsArgument as _, IsAsk as _, IsConfirm as _, IsInjected as _, IsState as _,
    };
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
