//! What a request comes to, and how that is written for the client's revision.

use super::Core;
use super::lists::Page;
use crate::component::{Component, Kind};
use crate::context::Context;
use crate::error::{Error, Failure};
use crate::handler::output::{Outcome, Output, Payload};
use crate::json::{self, Object};
use crate::protocol::{Message, Reply, Revision, RpcError, code, write_blob, write_text};
use crate::util::{millis, random};
use std::sync::Arc;
use std::time::Duration;

pub(super) const SUBSCRIPTION_ID: &str = "io.modelcontextprotocol/subscriptionId";

pub(super) enum Answer {
    /// An object whose members are the result's.
    Complete(Vec<u8>),
    /// The same, under another `resultType`.
    Interim(&'static str, Vec<u8>),
    Output(Target, Output),
    Page(Box<Page>),
    ToolError(String),
    ListenEnded,
    Error(RpcError),
}

/// The component that a request is for.
#[derive(Clone)]
pub(super) struct Target {
    pub(super) component: Arc<Component>,
    /// What is read, for a resource.
    pub(super) uri: Option<Box<str>>,
}

impl Answer {
    pub(super) fn empty() -> Self {
        Self::Complete(Vec::new())
    }

    pub(super) fn with(fill: impl FnOnce(&mut Object<'_>)) -> Self {
        Self::Complete(json::to_object(fill))
    }
}

impl Core {
    /// Decides what the client may know of a failure, and logs the rest.
    pub(super) fn settle(&self, target: Target, outcome: Outcome, revision: Revision) -> Answer {
        let error = match outcome {
            Ok(output) => return Answer::Output(target, output),
            Err(error) => error,
        };
        match (*error.0, target.component.definition.kind) {
            (Failure::Protocol(error), _) => Answer::Error(error),
            (failure, Kind::Tool) => {
                Answer::ToolError(self.public_text(&target.component, failure))
            }
            (Failure::NotFound, Kind::Resource) => {
                Answer::Error(RpcError::not_found(target.name(), revision))
            }
            (Failure::Arguments(problems), _) => Answer::Error(RpcError::invalid_params(problems)),
            (failure, _) => Answer::Error(self.internal_error(&target.component, failure.into())),
        }
    }

    pub(super) fn internal_error(&self, component: &Component, error: Error) -> RpcError {
        RpcError::new(code::INTERNAL, self.public_text(component, *error.0))
    }

    fn public_text(&self, component: &Component, failure: Failure) -> String {
        let (noun, name) = (component.definition.kind.noun(), &*component.definition.name);
        let is_exposed = self.options.expose_errors || component.definition.expose_errors;
        match failure {
            Failure::Private(text) | Failure::Panic(text) if is_exposed => {
                tracing::error!(
                    error = text,
                    "the {noun} `{name}` failed; `expose_errors` sent this text to the client"
                );
                text
            }
            Failure::Private(text) | Failure::Panic(text) => {
                let reference = format!("{:08x}", u32::from_le_bytes(random()));
                tracing::error!(
                    %reference, error = text,
                    "the {noun} `{name}` failed; the client gets this text only through `.expose()` or `expose_errors`"
                );
                format!(
                    "The {noun} `{name}` failed. The cause is in the server's log, under reference {reference}."
                )
            }
            Failure::Public { message, cause: Some(cause) } => {
                tracing::warn!(
                    error = cause,
                    sent_to_client = message,
                    "the {noun} `{name}` failed"
                );
                message
            }
            plain => Error::from(plain).to_string(),
        }
    }

    /// Sends the answer, unless the request has been cancelled or answered.
    pub(super) fn send(&self, context: &Context, answer: Answer, span: &tracing::Span) {
        let id = &*context.0.id;
        super::trace::record_failure(span, &answer);
        match &answer {
            Answer::Error(error) => context.close(Some(Reply::Error { id: Some(id), error })),
            _ => context.close(Some(Reply::Result {
                id,
                fill: &|result| self.write_result(result, &answer, context),
            })),
        };
    }

    pub(super) fn write_result(&self, result: &mut Object<'_>, answer: &Answer, context: &Context) {
        let revision = context.revision();
        match answer {
            Answer::Complete(members) | Answer::Interim(_, members) => result.merge(members),
            Answer::Output(target, output) => match target.component.definition.kind {
                Kind::Tool => write_tool_result(result, &target.component, output, revision),
                Kind::Prompt => write_prompt(result, &target.component, output, revision),
                Kind::Resource => self.write_contents(result, target, output, context),
            },
            Answer::Page(page) => self.write_page(result, page, context),
            Answer::ToolError(message) => {
                result.objects("content", [message], |block, message| write_text(block, message));
                result.raw("isError", "true");
            }
            Answer::ListenEnded | Answer::Error(_) => {}
        }
        if revision.is_stateless() {
            result.raw(
                "resultType",
                if let Answer::Interim(kind, _) = answer { kind } else { "\"complete\"" },
            );
            result.object("_meta", |meta| {
                meta.merge(&self.result_meta);
                if let Answer::ListenEnded = answer {
                    meta.raw(SUBSCRIPTION_ID, &*context.0.id);
                }
            });
        }
    }

    /// What a known caller gets may be theirs alone, so it is never public.
    pub(super) fn write_cache_hints(
        &self,
        result: &mut Object<'_>,
        ttl: Duration,
        context: &Context,
    ) {
        if context.revision().is_stateless() {
            let is_public = self.options.public_cache && context.caller().is_none();
            result.value("ttlMs", &millis(ttl));
            result.text("cacheScope", if is_public { "public" } else { "private" });
        }
    }

    fn write_contents(
        &self,
        result: &mut Object<'_>,
        target: &Target,
        output: &Output,
        context: &Context,
    ) {
        let (component, uri) = (&target.component, target.name());
        if let Payload::Bytes(bytes) = &output.0 {
            let mime_type = component.mime_type().unwrap_or("application/octet-stream");
            result.objects("contents", [bytes], |contents, bytes| {
                write_blob(contents, uri, mime_type, bytes)
            });
        } else {
            let mime_type = component
                .mime_type()
                .or(matches!(output.0, Payload::Data { .. }).then_some("application/json"));
            result.objects("contents", &*output.blocks(), |contents, block| {
                block.write_as_resource(contents, uri, mime_type)
            });
        }
        // What depends on a user's answer must not be reused.
        self.write_cache_hints(
            result,
            if component.asks { Duration::ZERO } else { component.definition.ttl },
            context,
        );
    }
}

impl Target {
    pub(super) fn name(&self) -> &str {
        self.uri.as_deref().unwrap_or(&self.component.definition.name)
    }
}

fn write_tool_result(
    result: &mut Object<'_>,
    tool: &Component,
    output: &Output,
    revision: Revision,
) {
    match &output.0 {
        Payload::Text(text) => {
            result.objects("content", [text], |block, text| write_text(block, text))
        }
        Payload::Data { json, text } if revision.has_structured_output() => {
            let is_object = tool
                .output
                .as_ref()
                .map_or(json.starts_with('{'), |schema| schema.wrapped.is_none());
            let wrapped = (revision.needs_object_output() && !is_object)
                .then(|| format!("{{\"result\":{json}}}"));
            let json = wrapped.as_ref().unwrap_or(json);
            result.objects("content", [text.as_ref().unwrap_or(json)], |block, text| {
                write_text(block, text)
            });
            result.raw("structuredContent", json);
        }
        _ => result.objects("content", &*output.blocks(), |out, block| block.write(out, revision)),
    }
}

fn write_prompt(result: &mut Object<'_>, prompt: &Component, output: &Output, revision: Revision) {
    result.maybe_text("description", prompt.definition.description.as_deref());
    match &output.0 {
        Payload::Messages(messages) => {
            result.objects("messages", messages, |out, message| message.write(out, revision))
        }
        _ => result.objects("messages", output.blocks().into_owned(), |out, block| {
            Message::user(block).write(out, revision)
        }),
    }
}
