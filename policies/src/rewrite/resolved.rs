//! A rule whose names are resolved, and whose lines are still as the author ordered them.

use std::ops::Range;

use belay_ir::Name;
use regorus::Value;

use super::form::{Callee, Collection, Replacement, Root, Var};

/// A body with what it takes and gives.
#[derive(Default)]
pub(super) struct Query {
    /// Patterns.
    pub(super) params: Vec<Expr>,
    pub(super) lines: Vec<Line>,
    pub(super) results: Vec<Expr>,
    /// The variables that it shares with the bodies around it.
    pub(super) captured: Vec<Var>,
}

pub(super) struct Line {
    pub(super) kind: LineKind,
    /// As `path:line`.
    pub(super) at: Name,
}

pub(super) enum LineKind {
    Test(Expr),
    Unify(Expr, Expr),
    /// `f(x, result)`, the old way to write `result = f(x)`.
    Gives {
        call: Expr,
        result: Expr,
    },
    Each {
        key: Option<Expr>,
        value: Expr,
        of: Expr,
    },
    Not(Box<LineKind>),
    Every {
        of: Expr,
        query: Query,
    },
    With {
        replacements: Vec<(Replacement, Expr)>,
        line: Box<LineKind>,
        variables: Vec<Var>,
    },
}

pub(super) enum Expr {
    Const(Value),
    Var(Var),
    /// From `Root::Value`, the first step is the value.
    Ref {
        root: Root,
        steps: Vec<Expr>,
        written: Name,
    },
    /// An object has keys and values in turn.
    Literal(Collection, Vec<Expr>),
    Call(Callee, Vec<Expr>),
    Comprehension(Collection, Box<Query>),
}

/// A variable as the author wrote it.
pub(super) struct Variable {
    pub(super) name: String,
    pub(super) at: Range<usize>,
}
