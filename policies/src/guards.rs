//! The tests by which a rule confines itself to some actions.

use std::collections::BTreeSet;

use regorus::Value;
use regorus::unstable::{AssignOp, BoolOp, Expr, Literal, LiteralStmt, Rule, RuleHead};

use crate::tree::{fixed_path, string};

/// What an action must have for a rule to add anything to its set.
#[derive(Clone)]
pub(crate) enum Label {
    Tag(Value),
    Effect(Vec<Value>),
}

impl Label {
    pub(crate) fn of(rule: &Rule) -> Option<Self> {
        let Rule::Spec { head: RuleHead::Set { .. }, .. } = rule else { return None };
        guard(rule, |expr| match expr {
            Expr::Membership { key: None, value, collection, .. } if is_part(collection, "tags") => {
                Some(Self::Tag(string(value)?.into()))
            }
            _ => Some(Self::Effect(one_of(expr, "effect")?.into_iter().map(Value::from).collect())),
        })
    }

    /// What is not as the engine writes it is left to the evaluator.
    pub(crate) fn may_fit(&self, action: &Value) -> bool {
        match self {
            Self::Tag(tag) => action["tags"].as_array().ok().is_none_or(|tags| tags.contains(tag)),
            Self::Effect(effects) => action["effect"].as_string().is_err() || effects.contains(&action["effect"]),
        }
    }
}

/// The only actions for which its body can hold.
pub(crate) fn names(rule: &Rule) -> Option<BTreeSet<String>> {
    guard(rule, |expr| one_of(expr, "name"))
}

/// A guard counts only if nothing before it can raise an error. Otherwise leaving the rule out
/// would turn a `policy_error` into a permission.
fn guard<T>(rule: &Rule, read: impl Fn(&Expr) -> Option<T>) -> Option<T> {
    let Rule::Spec { head: RuleHead::Set { .. } | RuleHead::Compr { .. }, bodies, .. } = rule else { return None };
    let [body] = bodies.as_slice() else { return None };
    for statement in &body.query.stmts {
        let LiteralStmt { literal: Literal::Expr { expr, .. }, with_mods, .. } = statement else { return None };
        match read(expr) {
            _ if body.is_else || !with_mods.is_empty() => return None,
            Some(found) => return Some(found),
            None if cannot_fail(expr) => {}
            None => return None,
        }
    }
    None
}

fn is_part(expr: &Expr, part: &str) -> bool {
    matches!(fixed_path(expr), (path, true) if path == ["input", "action", part])
}

/// The strings that a part of the action is compared with.
fn one_of(expr: &Expr, part: &str) -> Option<BTreeSet<String>> {
    match expr {
        Expr::BoolExpr { op: BoolOp::Eq, lhs, rhs, .. } | Expr::AssignExpr { op: AssignOp::Eq, lhs, rhs, .. } => {
            let other = [(lhs, rhs), (rhs, lhs)].into_iter().find(|(side, _)| is_part(side, part))?.1;
            string(other).map(|name| BTreeSet::from([name]))
        }
        Expr::Membership { key: None, value, collection, .. } if is_part(value, part) => match &**collection {
            Expr::Set { items, .. } | Expr::Array { items, .. } => items.iter().map(|item| string(item)).collect(),
            _ => None,
        },
        _ => None,
    }
}

fn cannot_fail(expr: &Expr) -> bool {
    match expr {
        Expr::String { .. } | Expr::RawString { .. } | Expr::Number { .. } | Expr::Bool { .. } | Expr::Null { .. } => {
            true
        }
        Expr::BoolExpr { lhs, rhs, .. } => cannot_fail(lhs) && cannot_fail(rhs),
        _ => matches!(fixed_path(expr), (path, true) if path.first().is_some_and(|root| root == "input")),
    }
}
