//! How the goal, the constraints and the output stand.

use std::borrow::Cow;

use belay_ir::{BinaryOp, Condition, Decimal, Expr, Name, Outcome, Value};

use crate::log::{Comparison, Requirement, UserConstraint};
use crate::query::findings::{Findings, open_inquiry};
use crate::query::needs::Weighed;
use crate::state::State;
use crate::state::inquiry::evidence_for;
use crate::state::needs::Needs;
use crate::state::view::{Counting, View};

/// The score at which a constraint that the user put in words counts as kept.
const JUDGED_CONSTRAINT_PASS: Decimal = Decimal::from_parts(7, 0, 0, false, 1);

pub(crate) struct Standing<'a> {
    pub(crate) criteria: Vec<(&'a Condition, Weighed)>,
    pub(crate) hard: Vec<(Cow<'a, Condition>, Weighed)>,
    pub(crate) output: Outcome,
    /// What all of these still need.
    pub(crate) needs: Needs,
}

impl<'a> Standing<'a> {
    pub(crate) fn of(state: &'a State) -> Self {
        let (agent, view) = (state.agent(), View::of(state).counting(Counting::Proven));
        let criteria = agent.criteria().iter().map(|each| (each, Weighed::of(view, &each.expr))).collect();
        let mut hard = Vec::new();
        for condition in hard_constraints(state).into_iter().chain(judged_constraints(state).map(Cow::Owned)) {
            let weighed = Weighed::of(view, &condition.expr);
            hard.push((condition, weighed));
        }
        let (output, mut needs) = match agent.output.as_ref().map(|output| view.eval(output)) {
            None => (Ok(Value::from_iter([])), Needs::default()),
            Some((Ok(output), _)) => (Ok(output), Needs::default()),
            Some((unknown, trace)) => (unknown, trace.into()),
        };
        let standing = Self { criteria, hard, output, needs: Needs::default() };
        if !state.is_conversation() {
            for weighed in standing.conditions().filter(|weighed| !weighed.holds()) {
                needs.add(&weighed.needs);
            }
        }
        if let Some(question) = agent.research.as_ref().and_then(|research| research.question.as_ref()) {
            needs.facts.extend(view.eval(question).1.missed);
        }
        if open_inquiry(state).is_some() {
            needs.facts.extend(Findings::of(state).open().map(|hop| evidence_for(&hop.question)));
        }
        Self { needs, ..standing }
    }

    fn conditions(&self) -> impl Iterator<Item = &Weighed> {
        self.criteria.iter().map(|(_, weighed)| weighed).chain(self.hard.iter().map(|(_, weighed)| weighed))
    }

    pub(crate) fn is_met(&self) -> bool {
        !self.criteria.is_empty() && self.output.is_ok() && self.conditions().all(Weighed::holds)
    }

    pub(crate) fn lacks_only_its_output(&self) -> bool {
        !self.criteria.is_empty() && self.output.is_err() && self.conditions().all(Weighed::holds)
    }

    /// Whether nothing is lacking but, perhaps, a judge's scores.
    pub(crate) fn is_met_unless_judged_otherwise(&self) -> bool {
        let is_ready = |weighed: &Weighed| weighed.holds() || weighed.needs.next_judgement().is_some();
        !self.criteria.is_empty() && self.output.is_ok() && self.conditions().all(is_ready)
    }
}

/// Those that code enforces: the agent's own without `on`, and the user's comparisons.
pub(crate) fn hard_constraints(state: &State) -> Vec<Cow<'_, Condition>> {
    let mut all: Vec<_> = state.agent().hard.iter().map(Cow::Borrowed).collect();
    for constraint in &state.person.constraints {
        if let Requirement::Compare { path, op, value } = &constraint.requirement {
            all.extend(comparison(state, path, *op, value).map(|expr| Cow::Owned(condition(constraint, expr))));
        }
    }
    all
}

/// The user's constraints in words, as judgements of the facts that are usable now.
pub(crate) fn judged_constraints(state: &State) -> impl Iterator<Item = Condition> {
    state.person.constraints.iter().filter_map(|constraint| {
        let Requirement::Judged(words) = &constraint.requirement else { return None };
        let shown =
            state.agent().facts.keys().filter(|name| !state.catalog.is_hidden(name) && state.facts.is_known(name));
        let facts = Expr::Record(shown.map(|name| (name.clone(), Expr::Fact(name.clone()))).collect());
        let rubric = format!("Nothing that was chosen or done goes against this requirement of the user: {words}");
        let score = Expr::Judge(facts.into(), Expr::Const(rubric.as_str().into()).into());
        let pass = Expr::Const(Value::Number(JUDGED_CONSTRAINT_PASS));
        Some(condition(constraint, Expr::Binary(BinaryOp::AtLeast, score.into(), pass.into())))
    })
}

fn comparison(state: &State, path: &[Name], op: Comparison, value: &Value) -> Option<Expr> {
    let text = |name: &Name| Box::new(Expr::Const(Value::String(name.clone())));
    let (fact, fields) = match path {
        [name, key, fields @ ..] if state.agent().is_keyed(name) => (Expr::Entry(name.clone(), text(key)), fields),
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
        Comparison::In => Expr::Binary(BinaryOp::In, subject, value),
        Comparison::NotIn => Expr::Binary(BinaryOp::NotIn, subject, value),
    })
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
