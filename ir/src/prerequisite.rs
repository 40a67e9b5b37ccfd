//! What must have happened in a run before an expression can have a value, or an action can be called.
//!
//! It errs towards asking too little: what it names is certainly needed, and more may be.

use std::collections::BTreeMap;

use crate::eval::{Evaluator, FactRef, Judgement, Outcome, Scope, Unknown};
use crate::time::Time;
use crate::{Agent, Decimal, Due, Expr, Fill, Function, Map, Name, Value, Var};

#[derive(Clone, Debug, PartialEq)]
pub enum Prerequisite {
    /// The fact is usable or, for a keyed one, has an entry.
    Fact(Name),
    Verified(Name),
    Called(Name),
    /// That of a `let`. It is left for the reader to look up, so that each is worked out once.
    Let(Name, Wanted),
    All(Vec<Prerequisite>),
    Any(Vec<Prerequisite>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wanted {
    Known,
    True,
    False,
}

impl Prerequisite {
    pub const NOTHING: Self = Self::All(Vec::new());
}

impl Agent {
    pub fn prerequisite(&self, expr: &Expr, wanted: Wanted) -> Prerequisite {
        use Prerequisite::{All, Any};
        let known = |expr: &Expr| self.prerequisite(expr, Wanted::Known);
        let both = |left: &Expr, right: &Expr| vec![self.prerequisite(left, wanted), self.prerequisite(right, wanted)];
        match (expr, wanted) {
            (Expr::And(left, right), Wanted::True) | (Expr::Or(left, right), Wanted::False) => All(both(left, right)),
            (Expr::And(left, right) | Expr::Or(left, right), _) => Any(both(left, right)),
            (Expr::Not(inner), Wanted::True) => self.prerequisite(inner, Wanted::False),
            (Expr::Not(inner), Wanted::False) => self.prerequisite(inner, Wanted::True),
            (Expr::If(test, yes, no), _) => All(vec![known(test), Any(both(yes, no))]),
            (Expr::Let(name), _) => Prerequisite::Let(name.clone(), wanted),
            (Expr::Known(inner), Wanted::True) => known(inner),
            (Expr::Verified(name, _), Wanted::True) => Prerequisite::Verified(name.clone()),
            (Expr::Call(function @ (Function::All | Function::Any), args), Wanted::True) => {
                let each = |arg: &Expr| match arg {
                    Expr::Comprehension(item, _) => All(vec![known(arg), self.prerequisite(item, wanted)]),
                    _ => known(arg),
                };
                let empty = (*function == Function::Any).then(|| self.beyond_the_start(expr, &Value::Bool(false)));
                All(args.iter().map(each).chain(empty).collect())
            }
            (_, Wanted::True) => All(vec![known(expr), self.beyond_the_start(expr, &Value::Bool(false))]),
            (_, Wanted::False) => All(vec![known(expr), self.beyond_the_start(expr, &Value::Bool(true))]),
            (Expr::Fact(name), _)
                if self.facts.get(name).is_some_and(|fact| fact.key.is_none() && fact.default.is_none()) =>
            {
                Prerequisite::Fact(name.clone())
            }
            (Expr::Entry(name, key), _) => All(vec![Prerequisite::Fact(name.clone()), known(key)]),
            (Expr::Negate(only) | Expr::Not(only) | Expr::Matches(only, _) | Expr::Coalesce(only, _), _) => known(only),
            (Expr::Total(_, key), _) => known(key),
            (Expr::Index(left, right) | Expr::Binary(_, left, right) | Expr::Judge(left, right), _) => {
                All(both(left, right))
            }
            (Expr::Text(items) | Expr::List(items) | Expr::Call(_, items), _) => All(items.iter().map(known).collect()),
            (Expr::Record(fields), _) => All(fields.iter().map(|(_, value)| known(value)).collect()),
            // An empty list would need nothing of its item, but that is not how a goal is meant to be reached.
            (Expr::Comprehension(item, clauses), _) => {
                All(clauses.iter().map(|clause| known(clause.expr())).chain([known(item)]).collect())
            }
            _ => Prerequisite::NOTHING,
        }
    }

    /// That of each action, in order: its parameters, conditions, checkpoints and filters.
    pub fn prerequisites_of_actions(&self) -> Vec<Prerequisite> {
        let mut guards: BTreeMap<&Name, Vec<Prerequisite>> = BTreeMap::new();
        for checkpoint in &self.checkpoints {
            if let Due::BeforeAction(action) = &checkpoint.due {
                let checks = checkpoint.checks.iter().map(|check| self.prerequisite(&check.expr, Wanted::True));
                guards.entry(action).or_default().extend(checks);
            }
        }
        for filter in self.filters.iter().filter(|filter| !filter.only) {
            let lifted = self.prerequisite(&filter.when, Wanted::False);
            filter.actions.iter().for_each(|action| guards.entry(action).or_default().push(lifted.clone()));
        }
        let of_action = |action: &crate::Action| {
            let mut all = guards.remove(&action.name).unwrap_or_default();
            for param in &action.params {
                match &param.fill {
                    Fill::Model => {}
                    Fill::Among(_) if param.field.ty.is_optional() => {}
                    Fill::Bound(expr) => all.push(self.prerequisite(expr, Wanted::Known)),
                    Fill::Among(list) | Fill::Each(list) => all.extend([
                        self.prerequisite(list, Wanted::Known),
                        self.beyond_the_start(list, &Value::List([].into())),
                    ]),
                }
            }
            let conditions = action.requires.iter().chain(&action.constraints);
            all.extend(conditions.map(|condition| self.prerequisite(&condition.expr, Wanted::True)));
            let sent = action.via.exprs().into_iter().chain(action.posting_exprs());
            all.extend(sent.map(|expr| self.prerequisite(expr, Wanted::Known)));
            Prerequisite::All(all)
        };
        self.actions.iter().map(of_action).collect()
    }

    /// Keyed facts start empty and counts start at zero. If that gives the `unwanted` value, one of them must change.
    fn beyond_the_start(&self, expr: &Expr, unwanted: &Value) -> Prerequisite {
        let start = Start(self);
        let mut evaluator = Evaluator::new(&self.lets, &start);
        if expr.contains(|part| matches!(part, Expr::Known(_) | Expr::Verified(..) | Expr::Call(Function::Now, _)))
            || evaluator.value(expr).as_ref() != Ok(unwanted)
        {
            return Prerequisite::NOTHING;
        }
        let trace = evaluator.take_trace();
        let facts = trace
            .read
            .into_iter()
            .chain(trace.missed)
            .map(|fact| fact.name)
            .filter(|name| self.facts.contains_key(name));
        let changes: Vec<_> =
            facts.map(Prerequisite::Fact).chain(trace.counted.into_iter().map(Prerequisite::Called)).collect();
        if changes.is_empty() { Prerequisite::NOTHING } else { Prerequisite::Any(changes) }
    }
}

/// A run in which nothing has happened, and whose inputs could be anything.
struct Start<'a>(&'a Agent);

impl Scope for Start<'_> {
    fn fact(&self, fact: &FactRef) -> Option<Value> {
        let declared = self.0.facts.get(&fact.name).filter(|_| fact.key.is_none())?;
        declared.key.as_ref().map(|_| Map::new().into()).or_else(|| declared.default.clone())
    }

    fn is_verified(&self, _: &FactRef) -> bool {
        false
    }

    fn called(&self, _: &str) -> u32 {
        0
    }

    fn arg(&self, _: &str) -> Outcome {
        Err(Unknown::Open)
    }

    fn var(&self, _: Var) -> Outcome {
        Err(Unknown::Open)
    }

    fn now(&self) -> Time {
        Time::default()
    }

    fn score(&self, _: &Judgement) -> Option<Decimal> {
        None
    }
}
