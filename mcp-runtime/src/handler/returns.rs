//! Tells content from data, once any `Result` is peeled off a return type. The last rung fits every
//! type and has its bound on the method, so that a type which fits nothing gets one clear error.

use super::output::{Outcome, Output, Presented, unsendable};
use super::peel::Peeled;
use crate::error::{Error, Result};
use crate::protocol::{Audio, Content, Image, Message, ResourceContents, ResourceLink};
use crate::schema::TypeInfo;
use schemars::JsonSchema;
use serde::Serialize;
use std::borrow::Cow;

/// What a listing says about a return type.
#[derive(Clone, Copy, Default)]
pub struct Shape {
    pub(crate) schema: Option<TypeInfo>,
    pub(crate) mime_type: Option<&'static str>,
}

/// All that is known of a return type.
pub struct Returns<R, T> {
    peel: fn(R) -> Result<T>,
    convert: fn(T) -> Outcome,
    /// For the listing.
    pub shape: Shape,
}

impl<R, T> Returns<R, T> {
    /// Converts what the function returned.
    #[inline]
    pub fn convert(self, returned: R) -> Outcome {
        (self.peel)(returned).and_then(self.convert)
    }
}

impl<R, T> Peeled<R, T> {
    fn with(
        &self,
        convert: fn(T) -> Outcome,
        schema: Option<TypeInfo>,
        mime_type: Option<&'static str>,
    ) -> Returns<R, T> {
        Returns { peel: self.0, convert, shape: Shape { schema, mime_type } }
    }

    /// A prompt has only one rung.
    pub fn prompt(&self) -> Returns<R, T>
    where
        T: PromptResult,
    {
        self.with(|value| Ok(value.into_output()), None, None)
    }
}

/// What a prompt may return.
#[diagnostic::on_unimplemented(
    message = "a prompt cannot return `{Self}`",
    label = "neither text nor messages",
    note = "return `String`, `Message` or `Vec<Message>`, or a `Result` of one"
)]
pub trait PromptResult {
    /// Converts it.
    fn into_output(self) -> Output;
}

/// What a tool returns as content blocks.
pub trait ToolContent: Sized {
    /// The type of its structured part.
    fn schema() -> Option<TypeInfo> {
        None
    }

    /// Converts it.
    fn into_outcome(self) -> Outcome;
}

/// What a tool returns as structured data.
#[diagnostic::on_unimplemented(
    message = "a tool cannot return `{Self}`",
    label = "it has no JSON form or no schema",
    note = "a type of your own needs `#[mcp_type]` on it; or return text, an `Image` or other `Content`"
)]
pub trait ToolData {
    /// Its type.
    fn schema() -> TypeInfo;

    /// Converts it.
    fn into_outcome(self) -> Outcome;
}

#[diagnostic::do_not_recommend]
impl<T: Serialize + JsonSchema> ToolData for T {
    fn schema() -> TypeInfo {
        TypeInfo::of::<T>()
    }

    fn into_outcome(self) -> Outcome {
        Output::data(&self)
    }
}

impl<T: Serialize + JsonSchema> ToolContent for Presented<T> {
    fn schema() -> Option<TypeInfo> {
        Some(TypeInfo::of::<T>())
    }

    fn into_outcome(self) -> Outcome {
        Output::presented(&self.data, Some(self.text))
    }
}

/// What a resource returns as it is.
pub trait ResourceContent {
    /// Its format, if the type says.
    const MIME_TYPE: Option<&'static str>;

    /// Converts it.
    fn into_outcome(self) -> Outcome;
}

impl<T: ResourceContent> ResourceContent for Option<T> {
    const MIME_TYPE: Option<&'static str> = T::MIME_TYPE;

    fn into_outcome(self) -> Outcome {
        self.ok_or_else(Error::not_found)?.into_outcome()
    }
}

impl<const N: usize> ResourceContent for &[u8; N] {
    const MIME_TYPE: Option<&'static str> = Vec::<u8>::MIME_TYPE;

    fn into_outcome(self) -> Outcome {
        Ok(self.into())
    }
}

/// What a resource returns as JSON.
#[diagnostic::on_unimplemented(
    message = "a resource cannot return `{Self}`",
    label = "neither text, bytes nor JSON",
    note = "put `#[mcp_type]` on the type, or return `String` or `Vec<u8>`"
)]
pub trait ResourceData {
    /// Converts it.
    fn into_outcome(self) -> Outcome;
}

#[diagnostic::do_not_recommend]
impl<T: Serialize> ResourceData for T {
    fn into_outcome(self) -> Outcome {
        Output::data(&self)
    }
}

macro_rules! implement {
    ($($name:ident for $($ty:ty),+ => $items:tt)*) => {$($(
        #[diagnostic::do_not_recommend]
        #[allow(clippy::useless_conversion, reason = "one body serves several types")]
        impl $name for $ty $items
    )+)*};
}

implement! {
    PromptResult for String, &str, &String, Box<str>, Cow<'_, str>, Message, Vec<Message> => {
        fn into_output(self) -> Output { self.into() }
    }
    ToolContent for (), Output, String, &str, &String, Box<str>, Cow<'_, str>, Content, Image, Audio, ResourceLink, ResourceContents,
        Vec<Content>, Vec<Image>, Vec<Audio>, Vec<ResourceLink>, Vec<ResourceContents> => {
        fn into_outcome(self) -> Outcome { Ok(self.into()) }
    }
    ToolContent for u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize => {
        fn into_outcome(self) -> Outcome { Ok(itoa::Buffer::new().format(self).into()) }
    }
    ToolContent for bool, char => {
        fn into_outcome(self) -> Outcome { Ok(self.to_string().into()) }
    }
    ToolContent for f32, f64 => {
        fn into_outcome(self) -> Outcome {
            if self.is_finite() { Ok(self.to_string().into()) } else { Err(unsendable(self.to_string()).into()) }
        }
    }
    ResourceContent for String, &str, &String, Box<str>, Cow<'_, str> => {
        const MIME_TYPE: Option<&'static str> = Some("text/plain");
        fn into_outcome(self) -> Outcome { Ok(self.into()) }
    }
    ResourceContent for Vec<u8>, &[u8] => {
        const MIME_TYPE: Option<&'static str> = Some("application/octet-stream");
        fn into_outcome(self) -> Outcome { Ok(self.into()) }
    }
    ResourceContent for Output, Image, Audio, ResourceContents, Vec<ResourceContents> => {
        const MIME_TYPE: Option<&'static str> = None;
        fn into_outcome(self) -> Outcome { Ok(self.into()) }
    }
}

/// First rung of `tool`.
pub trait ToolGivesContent<R, T> {
    /// For text and media.
    fn tool(&self) -> Returns<R, T>;
}

impl<R, T: ToolContent> ToolGivesContent<R, T> for &Peeled<R, T> {
    fn tool(&self) -> Returns<R, T> {
        self.with(T::into_outcome, T::schema(), None)
    }
}

/// First rung of `resource`.
pub trait ResourceGivesContent<R, T> {
    /// For text and bytes.
    fn resource(&self) -> Returns<R, T>;
}

impl<R, T: ResourceContent> ResourceGivesContent<R, T> for &&Peeled<R, T> {
    fn resource(&self) -> Returns<R, T> {
        self.with(T::into_outcome, None, T::MIME_TYPE)
    }
}

/// Second rung of `resource`.
pub trait ResourceGivesOption<R, T> {
    /// For JSON that may not be found.
    fn resource(&self) -> Returns<R, Option<T>>
    where
        T: ResourceData;
}

impl<R, T> ResourceGivesOption<R, T> for &Peeled<R, Option<T>> {
    fn resource(&self) -> Returns<R, Option<T>>
    where
        T: ResourceData,
    {
        self.with(
            |found| found.ok_or_else(Error::not_found)?.into_outcome(),
            None,
            Some("application/json"),
        )
    }
}

/// Last rung of `tool` and of `resource`.
pub trait GivesData<R, T> {
    /// For structured data.
    fn tool(&self) -> Returns<R, T>
    where
        T: ToolData;

    /// For JSON.
    fn resource(&self) -> Returns<R, T>
    where
        T: ResourceData;
}

impl<R, T> GivesData<R, T> for Peeled<R, T> {
    fn tool(&self) -> Returns<R, T>
    where
        T: ToolData,
    {
        self.with(<T as ToolData>::into_outcome, Some(T::schema()), None)
    }

    fn resource(&self) -> Returns<R, T>
    where
        T: ResourceData,
    {
        self.with(<T as ResourceData>::into_outcome, None, Some("application/json"))
    }
}
