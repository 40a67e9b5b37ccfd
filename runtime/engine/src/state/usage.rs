//! What a run has spent, and what its limits leave it.

use belay_ir::time::Duration;
use belay_ir::{Decimal, Limits, Value};

use crate::report::Usage;

#[derive(Clone, Copy, Default)]
pub(crate) struct Spent {
    pub(crate) rounds: u64,
    pub(crate) replans: u64,
    pub(crate) model_calls: u64,
    pub(crate) action_calls: u64,
    pub(crate) tokens: u64,
    pub(crate) cost: Decimal,
    /// Without the time spent waiting for a person, or down after a crash.
    pub(crate) time: Duration,
}

impl Spent {
    pub(crate) fn of(limits: &Limits) -> Self {
        Self {
            rounds: limits.rounds.into(),
            replans: limits.replans.into(),
            tokens: limits.tokens,
            cost: limits.cost(),
            time: limits.time,
            ..Self::default()
        }
    }

    fn combine(
        self,
        other: Self,
        count: fn(u64, u64) -> u64,
        cost: fn(Decimal, Decimal) -> Decimal,
        time: fn(i64, i64) -> i64,
    ) -> Self {
        Self {
            rounds: count(self.rounds, other.rounds),
            replans: count(self.replans, other.replans),
            model_calls: count(self.model_calls, other.model_calls),
            action_calls: count(self.action_calls, other.action_calls),
            tokens: count(self.tokens, other.tokens),
            cost: cost(self.cost, other.cost),
            time: Duration(time(self.time.0, other.time.0)),
        }
    }

    pub(crate) fn without_time(self) -> Self {
        Self { time: Duration(0), ..self }
    }

    pub(crate) fn usage(self) -> Usage {
        Usage {
            rounds: self.rounds,
            model_calls: self.model_calls,
            action_calls: self.action_calls,
            tokens: self.tokens,
            replans: self.replans,
            cost: Value::Number(self.cost).to_json().as_f64().unwrap_or_default(),
        }
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        self.combine(other, u64::saturating_add, Decimal::saturating_add, i64::saturating_add)
    }

    pub(crate) fn minus(self, other: Self) -> Self {
        self.combine(other, u64::saturating_sub, Decimal::saturating_sub, i64::saturating_sub)
    }

    pub(crate) fn least(self, other: Self) -> Self {
        self.combine(other, u64::min, Decimal::min, i64::min)
    }
}
