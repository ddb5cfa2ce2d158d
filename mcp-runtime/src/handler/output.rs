//! What a function produced, before it is fitted to a revision.

use crate::error::{Failure, Result};
use crate::protocol::{Audio, Content, Image, Message, ResourceContents, ResourceLink};
use serde::Serialize;
use std::borrow::Cow;

/// What a function's call comes to.
pub(crate) type Outcome = Result<Output>;

/// The result of a tool, a resource or a prompt, as middleware sees it and as components made at
/// run time return it. Text, bytes, content, messages and JSON values all convert into it.
#[derive(Clone, Debug)]
pub struct Output(pub(crate) Payload);

#[derive(Clone, Debug)]
pub(crate) enum Payload {
    Text(String),
    Bytes(Vec<u8>),
    Blocks(Vec<Content>),
    Data { json: String, text: Option<String> },
    Messages(Vec<Message>),
}

impl Output {
    /// Structured data. Fails on a number that JSON cannot hold.
    pub fn data(value: &(impl Serialize + ?Sized)) -> Result<Self> {
        Self::presented(value, None)
    }

    pub(super) fn presented(
        value: &(impl Serialize + ?Sized),
        text: Option<String>,
    ) -> Result<Self> {
        Ok(Self(Payload::Data { json: crate::schema::to_json(value).map_err(unsendable)?, text }))
    }

    /// The text, or the JSON of structured data.
    pub fn as_text(&self) -> Option<&str> {
        match &self.0 {
            Payload::Text(text) | Payload::Data { json: text, .. } => Some(text),
            _ => None,
        }
    }

    /// The form that any output can take.
    pub(crate) fn blocks(&self) -> Cow<'_, [Content]> {
        Cow::Owned(match &self.0 {
            Payload::Blocks(blocks) => return blocks.into(),
            Payload::Text(text) => vec![Content::text(text)],
            Payload::Bytes(bytes) => {
                vec![ResourceContents::bytes("attachment:bytes", bytes.clone()).into()]
            }
            Payload::Data { json, text } => vec![Content::text(text.as_ref().unwrap_or(json))],
            Payload::Messages(messages) => {
                messages.iter().map(|message| message.content.clone()).collect()
            }
        })
    }
}

pub(super) fn unsendable(cause: String) -> Failure {
    let message =
        "The result cannot be sent as JSON, which has no NaN or infinity and only text for keys.";
    Failure::Public { message: message.into(), cause: Some(cause) }
}

macro_rules! output_from {
    ($($($source:ty),+ => |$value:pat_param| $payload:expr;)*) => {$($(
        #[allow(clippy::useless_conversion, reason = "one body serves several types")]
        impl From<$source> for Output {
            fn from($value: $source) -> Self {
                Self($payload)
            }
        }
    )+)*};
}

output_from! {
    () => |()| Payload::Blocks(Vec::new());
    String, &str, &String, Box<str>, Cow<'_, str> => |text| Payload::Text(text.into());
    Vec<u8>, &[u8] => |bytes| Payload::Bytes(bytes.into());
    Content, Image, Audio, ResourceLink, ResourceContents => |block| Payload::Blocks(vec![block.into()]);
    Vec<Content>, Vec<Image>, Vec<Audio>, Vec<ResourceLink>, Vec<ResourceContents>
        => |blocks| Payload::Blocks(blocks.into_iter().map(Into::into).collect());
    Message => |message| Payload::Messages(vec![message]);
    Vec<Message> => |messages| Payload::Messages(messages);
    serde_json::Value => |value| Payload::Data { json: value.to_string(), text: None };
}

impl<const N: usize> From<&[u8; N]> for Output {
    fn from(bytes: &[u8; N]) -> Self {
        bytes.as_slice().into()
    }
}

/// Structured data with a text of your own, in place of the JSON that the model would read.
#[derive(Clone, Debug)]
pub struct Presented<T> {
    /// What the model reads.
    pub text: String,
    /// What a program or an app reads. Its type gives the output schema.
    pub data: T,
}

impl<T> Presented<T> {
    /// Pairs the two.
    pub fn new(text: impl Into<String>, data: T) -> Self {
        Self { text: text.into(), data }
    }
}
