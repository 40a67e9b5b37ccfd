//! Open questions: the run plans the evidence for each, and answers only from that.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::time::Duration;
use crate::{Expr, Fact, Name, Type, is_default};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Research {
    /// Absent in a conversation, where each message is a question.
    #[serde(default, skip_serializing_if = "is_default")]
    pub question: Option<Expr>,
    /// The most needs of one plan.
    pub needs: u32,
    /// How often a plan that code refuses is sent back.
    pub revisions: u32,
    /// A message that asks for no facts gets an ordinary turn.
    #[serde(default, skip_serializing_if = "is_default")]
    pub chat: bool,
}

impl Research {
    /// The fact that holds each piece of evidence, under the question that it answers.
    pub const EVIDENCE: &str = "evidence";
    pub const ANSWER: &str = "answer";
    pub const MOST_NEEDS: u32 = 64;

    /// The two facts that the run fills by itself. Evidence stays good for `lifetime`.
    pub fn facts(lifetime: Duration) -> [(Name, Fact); 2] {
        let evidence = [("value", Type::Json), ("quote", Type::STRING.optional()), ("source", Type::STRING)];
        let citation = Type::record([("question", Type::STRING)].into_iter().chain(evidence.clone()));
        let answer = [("text", Type::STRING), ("value", Type::Json), ("citations", Type::list(citation))];
        let fact = |ty, key, expires| Fact {
            ty,
            key,
            description: None,
            expires,
            correctable: false,
            hidden: false,
            default: None,
        };
        [
            (Self::EVIDENCE.into(), fact(Type::record(evidence), Some(Type::STRING), Some(lifetime))),
            (Self::ANSWER.into(), fact(Type::record(answer), None, None)),
        ]
    }
}
