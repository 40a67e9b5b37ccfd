//! Expressions, with every name resolved.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Name, Value};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Expr {
    Const(Value),
    /// Literal text and interpolated values, joined.
    Text(Vec<Expr>),
    /// An input or a fact. A keyed fact gives the map of its usable entries.
    Fact(Name),
    /// One key of a keyed fact.
    Entry(Name, Box<Expr>),
    Let(Name),
    /// A name bound by `for`.
    Local(Name),
    Arg(Name),
    Var(Var),
    Index(Box<Expr>, Box<Expr>),
    Negate(Box<Expr>),
    Not(Box<Expr>),
    And(Box<Expr>, Box<Expr>),
    Or(Box<Expr>, Box<Expr>),
    Coalesce(Box<Expr>, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// The condition, then the two branches.
    If(Box<Expr>, Box<Expr>, Box<Expr>),
    List(Vec<Expr>),
    Record(Vec<(Name, Expr)>),
    Comprehension(Box<Expr>, Vec<Clause>),
    Call(Function, Vec<Expr>),
    Matches(Box<Expr>, Pattern),
    Known(Box<Expr>),
    /// Whether a fact, or one key of it, is verified.
    Verified(Name, Option<Box<Expr>>),
    Called(Name),
    /// A ledger's total for this key, without the call in question.
    Total(Name, Box<Expr>),
    /// The value, then the rubric.
    Judge(Box<Expr>, Box<Expr>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Clause {
    For(Name, Expr),
    If(Expr),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Var {
    Principal,
    Result,
    Raw,
    Status,
    Stderr,
    Headers,
    Error,
    /// For a test: who agreed to the call that is being sent, and where its arguments came from.
    Call,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    In,
    NotIn,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Function {
    All,
    Any,
    Sum,
    Count,
    Min,
    Max,
    Abs,
    Mod,
    Ceil,
    Floor,
    Round,
    Keys,
    Values,
    Unique,
    Contains,
    StartsWith,
    EndsWith,
    Split,
    Lower,
    Now,
    Sort,
    Reverse,
    Take,
    Join,
    Replace,
    Trim,
    Number,
    Date,
    /// These five take a list of records, each with a `key` and a `value`.
    SortBy,
    MinBy,
    MaxBy,
    GroupBy,
    MapBy,
}

impl Expr {
    /// Visits this expression and everything inside it. It does not follow `let` names.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        match self {
            Self::Const(_) | Self::Fact(_) | Self::Let(_) | Self::Local(_) | Self::Arg(_) | Self::Var(_) => {}
            Self::Called(_) | Self::Verified(_, None) => {}
            Self::Entry(_, a) | Self::Negate(a) | Self::Not(a) | Self::Matches(a, _) | Self::Known(a) => a.walk(visit),
            Self::Verified(_, Some(key)) | Self::Total(_, key) => key.walk(visit),
            Self::Index(a, b)
            | Self::And(a, b)
            | Self::Or(a, b)
            | Self::Coalesce(a, b)
            | Self::Binary(_, a, b)
            | Self::Judge(a, b) => {
                [a, b].iter().for_each(|expr| expr.walk(visit));
            }
            Self::If(a, b, c) => [a, b, c].iter().for_each(|expr| expr.walk(visit)),
            Self::Text(items) | Self::List(items) | Self::Call(_, items) => {
                items.iter().for_each(|expr| expr.walk(visit))
            }
            Self::Record(fields) => fields.iter().for_each(|(_, expr)| expr.walk(visit)),
            Self::Comprehension(item, clauses) => {
                clauses.iter().for_each(|clause| clause.expr().walk(visit));
                item.walk(visit);
            }
        }
    }

    pub fn contains(&self, wanted: impl Fn(&Expr) -> bool) -> bool {
        let mut found = false;
        self.walk(&mut |expr| found |= wanted(expr));
        found
    }
}

impl Clause {
    pub fn expr(&self) -> &Expr {
        let (Self::For(_, expr) | Self::If(expr)) = self;
        expr
    }
}

/// A regular expression, which matches in time linear in the text.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern(#[schemars(with = "String")] std::sync::Arc<(String, regex::Regex)>);

impl Pattern {
    pub fn source(&self) -> &str {
        &self.0.0
    }

    /// The pattern with `\d` spelt out, which every validator and grammar compiler reads alike.
    pub fn portable(&self) -> &str {
        self.0.1.as_str()
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.0.1.is_match(text)
    }
}

/// Shows only the cause, since the caller shows the pattern.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.to_string().lines().last().unwrap_or_default().trim_start_matches("error: "))]
pub struct BadPattern(regex::Error);

impl TryFrom<String> for Pattern {
    type Error = BadPattern;

    fn try_from(source: String) -> Result<Self, BadPattern> {
        // As in JSON Schema, `\d` and `\w` are ASCII: a full-width digit must not pass for a date.
        let mut portable = String::new();
        let mut in_class = false;
        let mut chars = source.chars();
        while let Some(c) = chars.next() {
            match (c, (c == '\\').then(|| chars.next()).flatten()) {
                (_, Some('d')) => portable.push_str(if in_class { "0-9" } else { "[0-9]" }),
                (_, Some('w')) => portable.push_str(if in_class { "_A-Za-z0-9" } else { "[_A-Za-z0-9]" }),
                (_, Some('/')) => portable.push('/'),
                (_, Some(escaped)) => portable.extend([c, escaped]),
                (_, None) => {
                    in_class = c == '[' || (in_class && c != ']');
                    portable.push(c);
                }
            }
        }
        let regex = regex::Regex::new(&portable).map_err(BadPattern)?;
        Ok(Self(std::sync::Arc::new((source, regex))))
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.source().to_owned()
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.source() == other.source()
    }
}
