//! Why a part of a log could not be read.

use belay_ir::text::{NotText, clip};

/// A part of a log that was not audited.
#[derive(Debug, thiserror::Error)]
#[error("{line}: {problem}")]
#[non_exhaustive]
pub struct Unread {
    /// From 1.
    pub line: usize,
    pub problem: Problem,
}

const CONVERT: &str = "remove it if it is no call, or convert it";

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    #[error("the rest cannot be read: {0}")]
    Io(#[from] std::io::Error),
    #[error("this is not valid UTF-8; {}", NotText::FIX)]
    NotText,
    #[error("this entry is cut off; complete it or remove it")]
    CutOff,
    #[error("the array that starts here is never closed, so the log may have been cut off")]
    OpenArray,
    #[error("this is not valid JSON ({cause}, at byte {column} of the line); mend it or remove it")]
    NotJson { cause: String, column: usize },
    #[error(
        "this is no conversation, message or span; write each conversation as {{\"id\": \"…\", \"messages\": […]}}"
    )]
    NoConversation,

    /// `position` counts from 0.
    #[error("message {position} {problem}")]
    InMessage { position: usize, problem: Box<Problem> },
    #[error("the span `{}` {problem}", clip(name, 80))]
    InSpan { name: String, problem: Box<Problem> },
    #[error("the conversation {0}")]
    InConversation(Box<Problem>),

    #[error("is in no shape that Belay reads; it needs a `role`, and `content`, `parts` or `tool_calls`")]
    NoMessage,
    #[error("has the role `{}`, which Belay does not know; make it `user`, `assistant`, `tool` or `system`", clip(.0, 80))]
    UnknownRole(String),
    #[error("has a part `{}` that Belay cannot read; {CONVERT}", clip(.0, 80))]
    UnknownPart(String),
    #[error("has a field `{}` that may hold a tool call, and that Belay cannot read; {CONVERT}", clip(.0, 80))]
    UnknownField(String),
    #[error("has `{0}` that is not a list")]
    NotAList(&'static str),
    #[error("has a tool call without a name")]
    CallWithoutName,
    #[error("has a tool call written as text that Belay cannot read, at `{}`; convert it", clip(.0, 40))]
    CallInText(String),
    #[error("does not record `{0}`, so its calls cannot be judged; have the instrumentation capture content")]
    NotCaptured(&'static str),
    #[error("the spans up to here hold more than the limit of {0} MiB; split the log by trace")]
    TooManySpans(usize),
}

impl Problem {
    /// The key or the value that is at fault, to find its line by.
    pub(super) fn word(&self) -> Option<&str> {
        match self {
            Self::InMessage { problem, .. } | Self::InSpan { problem, .. } | Self::InConversation(problem) => {
                problem.word()
            }
            Self::UnknownRole(word) | Self::UnknownPart(word) | Self::UnknownField(word) => Some(word),
            _ => None,
        }
    }
}
