//! Actions: what an agent can do, and what each result proves.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::time::Duration;
use crate::{Clause, Condition, Expr, Field, Name, Pages, Poll, Posting, Type, Value, is_default};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Action {
    pub name: Name,
    #[serde(default, skip_serializing_if = "is_default")]
    pub description: String,
    pub params: Vec<Param>,
    pub result: Type,
    pub effect: Effect,
    #[serde(default, skip_serializing_if = "is_default")]
    pub idempotent: bool,
    /// Outsiders can write the text that it returns.
    #[serde(default, skip_serializing_if = "is_default")]
    pub untrusted: bool,
    pub via: Via,
    /// The folder of the declaring file, relative to the agent's. Files and commands start there.
    #[serde(default, skip_serializing_if = "is_default")]
    pub folder: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub tags: Vec<Name>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub use_when: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub avoid_when: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub examples: Vec<Sample>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub counterexamples: Vec<Sample>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub requires: Vec<Condition>,
    /// The hard constraints declared `on` this action or one of its tags.
    #[serde(default, skip_serializing_if = "is_default")]
    pub constraints: Vec<Condition>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub fails_when: Option<Condition>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub provides: Vec<Provide>,
    /// Each fact with its key, if one is named.
    #[serde(default, skip_serializing_if = "is_default")]
    pub invalidates: Vec<(Name, Option<Expr>)>,
    pub timeout: Duration,
    pub retries: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub rate: Option<Rate>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub fallback: Option<Name>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub probe: Option<Name>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub undo: Option<Undo>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub poll: Option<Poll>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub pages: Option<Pages>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub postings: Vec<Posting>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Param {
    pub field: Field,
    pub fill: Fill,
    /// Free text, such as a memo. Writes that differ only here are the same write.
    #[serde(default, skip_serializing_if = "is_default")]
    pub prose: bool,
}

/// Who gives a parameter its value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Fill {
    Model,
    /// The model, from this list.
    Among(Expr),
    Bound(Expr),
    /// Code, with one call for each item of this list.
    Each(Expr),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Read,
    Write,
    Irreversible,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Via {
    /// In `path`, string constants are the author's text and everything else is data to escape.
    Http {
        server: Name,
        method: Method,
        path: Vec<Expr>,
        #[serde(default, skip_serializing_if = "is_default")]
        headers: Vec<(String, Expr)>,
        /// The body is a form rather than JSON.
        #[serde(default, skip_serializing_if = "is_default")]
        form: bool,
    },
    Mcp {
        server: Name,
        tool: String,
    },
    /// The program and its arguments, each as parts like an HTTP path.
    Command(Vec<Vec<Expr>>),
    File(Vec<Expr>),
    Eval(Expr),
    User(Expr),
    Model,
    Agent(Name),
    Host,
    /// One constant, written `module:function`.
    Python(Vec<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Method {
    Get,
    Post,
    Put,
    Patch,
    Delete,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Provide {
    pub fact: Name,
    #[serde(default, skip_serializing_if = "is_default")]
    pub key: Option<Expr>,
    pub value: Expr,
    #[serde(default, skip_serializing_if = "is_default")]
    pub clauses: Vec<Clause>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub verified: bool,
}

/// A situation, with the arguments that suit it or that would be wrong for it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Sample {
    pub situation: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub args: Option<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rate {
    pub calls: u32,
    pub per: Duration,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Undo {
    pub action: Name,
    pub args: Vec<(Name, Expr)>,
}

impl Param {
    pub fn is_open(&self) -> bool {
        matches!(self.fill, Fill::Model | Fill::Among(_))
    }

    pub fn expr(&self) -> Option<&Expr> {
        match &self.fill {
            Fill::Model => None,
            Fill::Among(expr) | Fill::Bound(expr) | Fill::Each(expr) => Some(expr),
        }
    }
}

impl Effect {
    pub const ALL: [(&str, Self); 3] =
        [("read", Self::Read), ("write", Self::Write), ("irreversible", Self::Irreversible)];

    pub fn name(self) -> &'static str {
        Self::ALL.iter().find(|(_, effect)| *effect == self).map_or("", |(name, _)| name)
    }
}

type Addressed = fn(Vec<Expr>) -> Via;

impl Via {
    /// The transports that are written as a word and an address, as in `via file "data/{args.name}.json"`.
    pub const ADDRESSED: &[(&str, Addressed)] = &[("file", Self::File), ("python", Self::Python)];

    pub fn at(transport: &str, address: Vec<Expr>) -> Option<Self> {
        Self::ADDRESSED.iter().find(|(word, _)| *word == transport).map(|(_, via)| via(address))
    }

    /// The reverse of [`Via::at`].
    pub fn address(&self) -> Option<(&'static str, &[Expr])> {
        match self {
            Self::File(address) => Some(("file", address)),
            Self::Python(address) => Some(("python", address)),
            _ => None,
        }
    }

    /// Whether a call goes to something other than the run itself and its user.
    pub fn leaves_the_run(&self) -> bool {
        !matches!(self, Self::Eval(_) | Self::Model | Self::User(_) | Self::Agent(_))
    }

    pub fn exprs(&self) -> Vec<&Expr> {
        match self {
            Self::Http { path, headers, .. } => path.iter().chain(headers.iter().map(|(_, value)| value)).collect(),
            Self::Command(words) => words.iter().flatten().collect(),
            Self::Eval(expr) | Self::User(expr) => vec![expr],
            other => other.address().into_iter().flat_map(|(_, parts)| parts).collect(),
        }
    }
}

impl Provide {
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        self.clauses.iter().map(Clause::expr).chain(&self.key).chain([&self.value])
    }
}

impl Action {
    pub const DEFAULT_TIMEOUT: Duration = Duration::seconds(30);
    pub const DEFAULT_RETRIES: u32 = 3;

    pub fn is_read(&self) -> bool {
        self.effect == Effect::Read
    }

    /// Whether sending the same call twice does no more than sending it once.
    pub fn is_repeatable(&self) -> bool {
        self.is_read() || self.idempotent
    }

    pub fn param(&self, name: &str) -> Option<&Param> {
        self.params.iter().find(|param| &*param.field.name == name)
    }

    /// The parameters that a model fills.
    pub fn open_params(&self) -> impl Iterator<Item = &Param> {
        self.params.iter().filter(|param| param.is_open())
    }

    pub fn is_closed(&self) -> bool {
        self.open_params().next().is_none()
    }

    /// Each once.
    pub fn provided_facts(&self) -> impl Iterator<Item = &Name> {
        let all = self.provides.iter().map(|provide| &provide.fact);
        all.clone()
            .enumerate()
            .filter(move |(at, name)| !all.clone().take(*at).any(|other| other == *name))
            .map(|(_, name)| name)
    }

    pub fn provides_fact(&self, name: &str) -> bool {
        self.provides.iter().any(|provide| &*provide.fact == name)
    }

    pub fn posting_exprs(&self) -> impl Iterator<Item = &Expr> {
        self.postings.iter().flat_map(|posting| [&posting.key, &posting.amount])
    }

    /// What says whether the call needs another request.
    pub fn repeat_exprs(&self) -> impl Iterator<Item = &Expr> {
        self.poll.iter().map(|poll| &poll.until.expr).chain(self.pages.iter().filter_map(Pages::cursor))
    }

    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        let conditions = self.requires.iter().chain(&self.constraints).chain(&self.fails_when);
        (self.params.iter().filter_map(Param::expr))
            .chain(conditions.flat_map(Condition::exprs))
            .chain(self.via.exprs())
            .chain(self.repeat_exprs())
            .chain(self.posting_exprs())
            .chain(self.provides.iter().flat_map(Provide::exprs))
            .chain(self.invalidates.iter().filter_map(|(_, key)| key.as_ref()))
            .chain(self.undo.iter().flat_map(|undo| undo.args.iter().map(|(_, expr)| expr)))
    }
}
