//! Tests: scripts that stand in for the model, the tools and the user.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::time::Duration;
use crate::{Expr, FactRef, Name, Purpose, Value};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Test {
    pub name: String,
    pub agent: Name,
    pub lines: Vec<Line>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Line {
    /// As it is written.
    pub text: String,
    pub does: Move,
}

/// With `once`, a stand-in serves one call, ahead of any that stands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Move {
    /// Each input or fact is named as on the command line.
    Given(Vec<(String, Value)>),
    As(Value),
    At(Value),
    /// `args` is a record of those that a call must have. `gives` may read the call's own.
    Stub {
        action: Name,
        args: Value,
        gives: Gives,
        once: bool,
    },
    /// To the action, the input or the parameter of that name, or to any question.
    Answer {
        to: Option<Name>,
        value: Value,
        once: bool,
    },
    /// A model's reply to something other than a decision.
    Consulted {
        purpose: Purpose,
        value: Value,
        once: bool,
    },
    Picks(Vec<(Name, Value)>),
    Says(String),
    UserSays(String),
    Corrects(String, Value),
    Disputes(String),
    Requires(String),
    Wait(Duration),
    /// The run is left as it stands, and another starts. Only what it added to totals carries over.
    NewRun,
    Approves(bool),
    Outcome {
        happened: bool,
        result: Option<Value>,
    },
    Expect(Expectation),
    /// With the number of runs, if it is given.
    AnyModel(Option<u32>),
    Always {
        on: Option<Name>,
        holds: Expr,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Gives {
    Result(Expr),
    /// The kind of error, and its message.
    Failure(Name, String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Expectation {
    Denied {
        action: Name,
        rule: Option<Name>,
    },
    Offered {
        actions: Vec<Name>,
        wanted: bool,
    },
    /// `kind` is that of a wait, and `words` are part of its prompt or of the run's reason.
    Status {
        status: Name,
        wanted: bool,
        kind: Option<Name>,
        words: Option<String>,
    },
    /// It may read the local name `output`.
    Holds(Expr),
}

impl Move {
    /// It only sets the scene, and does not make the run go on.
    pub fn is_setting(&self) -> bool {
        use Move as M;
        matches!(
            self,
            M::Given(_)
                | M::As(_)
                | M::At(_)
                | M::Stub { .. }
                | M::Answer { .. }
                | M::Consulted { .. }
                | M::Always { .. }
                | M::AnyModel(_)
        )
    }

    /// An input or a fact as [`Given`](Self::Given) names it.
    pub fn target(name: &str, key: Option<&Value>) -> String {
        FactRef { name: name.into(), key: key.map(|key| key.to_text().into()) }.to_string()
    }
}
