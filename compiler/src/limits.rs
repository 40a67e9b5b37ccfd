//! The `limits` block.

use belay_dsl::ast::{self, ExprKind};
use belay_ir::{Limits, Value};

use crate::report::At;

/// Each limit with an example of its value.
const LIMITS: [(&str, &str); 6] =
    [("rounds", "30"), ("replans", "3"), ("tokens", "200_000"), ("time", "10m"), ("cost", "0.50"), ("approval", "24h")];

pub(crate) fn lower(at: At, written: &[(ast::Name, ast::Expr)]) -> Limits {
    at.distinct("limit", written.iter().map(|(name, _)| name));
    let mut limits = Limits::default();
    for (name, value) in written {
        let Some(example) = at.one_of("limit", name, &LIMITS) else { continue };
        match (name.text.as_str(), &value.kind) {
            ("rounds", ExprKind::Number(count)) => limits.rounds = at.count(count, 1).unwrap_or(limits.rounds),
            ("replans", ExprKind::Number(count)) => limits.replans = at.count(count, 0).unwrap_or(limits.replans),
            ("tokens", ExprKind::Number(count)) => limits.tokens = at.count(count, 1).unwrap_or(limits.tokens),
            ("cost", ExprKind::Number(amount)) => limits.cost = at.number(amount).map(Value::Number),
            ("time", ExprKind::Duration(length)) => limits.time = at.positive_duration(length).unwrap_or(limits.time),
            ("approval", ExprKind::Duration(length)) => {
                limits.approval = at.positive_duration(length).unwrap_or(limits.approval)
            }
            (name, _) => at.mismatch(
                value.span,
                format!("this is not a value for `{name}`"),
                format!("write it like `{name} {example}`"),
            ),
        }
    }
    limits
}
