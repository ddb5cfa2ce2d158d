//! Why a question got no answer.

use crate::error::{Error, Failure};
use crate::protocol::{Capability, Revision, RpcError};
use crate::util::excerpt;
use std::fmt;

/// Why a question got no usable answer. Pass it on with `?`, and the client is told the cause.
#[derive(Clone, Debug, PartialEq)]
pub struct AskError {
    kind: Kind,
    message: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Declined,
    Dismissed,
    Unsupported(Capability),
    Malformed,
    Unanswered,
}

impl AskError {
    /// The user said no.
    pub fn is_declined(&self) -> bool {
        self.kind == Kind::Declined
    }

    /// The user closed the question without choosing.
    pub fn is_dismissed(&self) -> bool {
        self.kind == Kind::Dismissed
    }

    /// The client cannot be asked this kind of question.
    pub fn is_unsupported(&self) -> bool {
        matches!(self.kind, Kind::Unsupported(_))
    }

    pub(super) fn declined() -> Self {
        Self { kind: Kind::Declined, message: "The user declined.".into() }
    }

    pub(super) fn dismissed() -> Self {
        Self { kind: Kind::Dismissed, message: "The user cancelled the question.".into() }
    }

    pub(super) fn unsupported(capability: Capability) -> Self {
        Self { kind: Kind::Unsupported(capability), message: capability.missing().message }
    }

    pub(super) fn malformed(key: &str, why: &str) -> Self {
        Self {
            kind: Kind::Malformed,
            message: format!("The answer to `{key}` is not valid: {why}"),
        }
    }

    pub(super) fn unaskable(why: String) -> Self {
        Self {
            kind: Kind::Unanswered,
            message: format!("The question cannot be put as a form: {why}"),
        }
    }

    pub(crate) fn unanswered(why: &str) -> Self {
        Self {
            kind: Kind::Unanswered,
            message: format!("The client did not answer the question: {}", excerpt(why)),
        }
    }

    pub(super) fn is_cause_of(&self, text: &str) -> bool {
        text.contains(&self.message)
    }

    pub(super) fn for_client(&self, revision: Revision) -> Error {
        match (self.kind, revision.is_stateless()) {
            (Kind::Unsupported(capability), true) => Failure::Protocol(capability.missing()).into(),
            (Kind::Malformed, true) => {
                Failure::Protocol(RpcError::invalid_params(&self.message)).into()
            }
            _ => Error::new(&self.message),
        }
    }
}

impl fmt::Display for AskError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for AskError {}
