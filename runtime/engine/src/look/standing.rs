//! How the goal, the constraints and the output stand.

use std::borrow::Cow;

use belay_ir::{BinaryOp, Condition, Decimal, Expr, FactRef, Name, Outcome, Value};

use super::view::{Needs, Weighed};
use crate::log::{Comparison, Requirement, UserConstraint};
use crate::state::State;

/// The score at which a constraint that the user put in words counts as kept.
const JUDGED_CONSTRAINT_PASS: Decimal = Decimal::from_parts(7, 0, 0, false, 1);

pub(crate) struct Standing<'a> {
    pub(crate) criteria: Vec<(&'a Condition, Weighed)>,
    pub(crate) hard: Vec<(Cow<'a, Condition>, Weighed)>,
    pub(crate) output: Outcome,
    /// What all of these still need.
    pub(crate) needs: Needs,
}

impl Standing<'_> {
    fn conditions(&self) -> impl Iterator<Item = &Weighed> {
        self.criteria.iter().map(|(_, weighed)| weighed).chain(self.hard.iter().map(|(_, weighed)| weighed))
    }

    pub(crate) fn is_met(&self) -> bool {
        !self.criteria.is_empty() && self.output.is_ok() && self.conditions().all(Weighed::holds)
    }

    /// Whether only a judge's scores are lacking. They come last, since they cost a model call.
    pub(crate) fn awaits_judge(&self) -> bool {
        let ready =
            |weighed: &Weighed| weighed.holds() || (!weighed.needs.unjudged.is_empty() && !weighed.needs.wants_work());
        !self.criteria.is_empty() && self.output.is_ok() && self.conditions().all(ready) && !self.is_met()
    }
}

impl State {
    pub(crate) fn standing(&self) -> Standing<'_> {
        let (agent, view) = (self.agent(), self.view());
        let criteria: Vec<_> =
            agent.criteria().iter().map(|criterion| (criterion, view.weigh(&criterion.expr))).collect();
        let hard = self.hard_constraints().into_iter().chain(self.judged_constraints().into_iter().map(Cow::Owned));
        let hard: Vec<_> = hard
            .map(|condition| (view.weigh(&condition.expr), condition))
            .map(|(weighed, condition)| (condition, weighed))
            .collect();
        let (output, trace) = agent
            .output
            .as_ref()
            .map_or_else(|| (Ok(Value::from_iter([])), Default::default()), |output| view.eval(output));
        let mut standing = Standing { needs: Needs::default(), criteria, hard, output };
        let mut needs = if standing.output.is_ok() { Needs::default() } else { trace.into() };
        standing
            .conditions()
            .filter(|weighed| !weighed.holds() && agent.goal.is_some())
            .for_each(|weighed| needs.add(&weighed.needs));
        standing.needs = needs;
        standing
    }

    /// Those that code enforces: the agent's own without `on`, and the user's comparisons.
    pub(crate) fn hard_constraints(&self) -> Vec<Cow<'_, Condition>> {
        let added = self.constraints.iter().filter_map(|constraint| match &constraint.requirement {
            Requirement::Compare { path, op, value } => Some(condition(constraint, self.comparison(path, *op, value)?)),
            Requirement::Judged(_) => None,
        });
        self.agent().hard.iter().map(Cow::Borrowed).chain(added.map(Cow::Owned)).collect()
    }

    /// The user's constraints in words, as judgements of the facts that are usable now.
    pub(crate) fn judged_constraints(&self) -> Vec<Condition> {
        let judged = |constraint: &UserConstraint| {
            let Requirement::Judged(words) = &constraint.requirement else { return None };
            let shown = self
                .agent()
                .facts
                .keys()
                .filter(|name| !self.agent().is_hidden(name) && self.facts.value(&FactRef::whole(name)).is_some());
            let facts = Expr::Record(shown.map(|name| (name.clone(), Expr::Fact(name.clone()))).collect());
            let rubric = Expr::Const(
                format!("Nothing that was chosen or done goes against this requirement of the user: {words}")
                    .as_str()
                    .into(),
            );
            let pass = Expr::Const(Value::Number(JUDGED_CONSTRAINT_PASS));
            Some(condition(
                constraint,
                Expr::Binary(BinaryOp::AtLeast, Expr::Judge(facts.into(), rubric.into()).into(), pass.into()),
            ))
        };
        self.constraints.iter().filter_map(judged).collect()
    }

    fn comparison(&self, path: &[Name], op: Comparison, value: &Value) -> Option<Expr> {
        let text = |name: &Name| Box::new(Expr::Const(Value::String(name.clone())));
        let (fact, fields) = match path {
            [name, key, fields @ ..] if self.agent().is_keyed(name) => (Expr::Entry(name.clone(), text(key)), fields),
            [name, fields @ ..] => (Expr::Fact(name.clone()), fields),
            [] => return None,
        };
        let subject = Box::new(fields.iter().fold(fact, |whole, field| Expr::Index(whole.into(), text(field))));
        let value = Box::new(Expr::Const(value.clone()));
        Some(match op {
            Comparison::Contains => Expr::Binary(BinaryOp::In, value, subject),
            Comparison::Lacks => Expr::Binary(BinaryOp::NotIn, value, subject),
            Comparison::Equal => Expr::Binary(BinaryOp::Equal, subject, value),
            Comparison::NotEqual => Expr::Binary(BinaryOp::NotEqual, subject, value),
            Comparison::AtMost => Expr::Binary(BinaryOp::AtMost, subject, value),
            Comparison::AtLeast => Expr::Binary(BinaryOp::AtLeast, subject, value),
            Comparison::Less => Expr::Binary(BinaryOp::Less, subject, value),
            Comparison::Greater => Expr::Binary(BinaryOp::Greater, subject, value),
            Comparison::NotIn => Expr::Binary(BinaryOp::NotIn, subject, value),
            Comparison::In => Expr::Binary(BinaryOp::In, subject, value),
        })
    }
}

fn condition(constraint: &UserConstraint, expr: Expr) -> Condition {
    let description = Expr::Const(format!("The user said: {}", constraint.quote).as_str().into());
    Condition {
        name: constraint.name.clone(),
        description: Some(description),
        text: constraint.requirement.to_string(),
        expr,
    }
}
