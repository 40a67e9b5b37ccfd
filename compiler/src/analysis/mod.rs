//! What the lints ask about an agent that has compiled.

pub(crate) mod logic;
pub(crate) mod supply;

use std::collections::{BTreeMap, BTreeSet};

use belay_dsl::{Span, ast};
use belay_ir::{Action, Agent, Condition, Expr, Name, Plan, Step};

use crate::agent::{Lowered, Member};
use crate::diagnostic::Note;
use crate::policy::Gate;
use crate::report::At;

pub(crate) struct Subject<'a> {
    pub(crate) at: At<'a>,
    pub(crate) syntax: &'a ast::Agent,
    pub(crate) agent: &'a Agent,
    pub(crate) gate: &'a Gate,
    lowered: &'a Lowered<'a>,
    /// The positions of the actions that provide each fact.
    providers: BTreeMap<&'a Name, Vec<usize>>,
    constraints: BTreeMap<&'a str, &'a ast::Criterion>,
    /// The actions that are another's `undo`.
    pub(crate) undos: BTreeSet<&'a Name>,
}

/// A condition with where it is written.
#[derive(Clone)]
pub(crate) struct Placed<'a> {
    pub(crate) at: At<'a>,
    pub(crate) written: &'a ast::Expr,
    pub(crate) expr: &'a Expr,
    /// As in "the criterion `fast`".
    pub(crate) title: String,
}

impl Placed<'_> {
    pub(crate) fn span(&self) -> Span {
        self.written.span
    }

    pub(crate) fn note(&self, message: impl Into<String>) -> Note {
        self.at.note(self.span(), message)
    }
}

impl<'a> Subject<'a> {
    pub(crate) fn new(lowered: &'a Lowered<'a>, gate: &'a Gate) -> Self {
        let (syntax, agent) = (lowered.syntax, &lowered.agent);
        let mut providers: BTreeMap<&Name, Vec<usize>> = BTreeMap::new();
        for (position, action) in agent.actions.iter().enumerate() {
            action.provides.iter().for_each(|provide| providers.entry(&provide.fact).or_default().push(position));
        }
        let constraints =
            syntax.constraints.iter().map(|constraint| (&*constraint.rule.name.text, &constraint.rule)).collect();
        let undos = agent.actions.iter().filter_map(|action| Some(&action.undo.as_ref()?.action)).collect();
        Self { at: lowered.at, syntax, agent, gate, lowered, providers, constraints, undos }
    }

    pub(crate) fn actions(&self) -> impl Iterator<Item = (&'a Action, &'a Member<'a>)> + use<'a> {
        self.agent.actions.iter().zip(&self.lowered.roster.members)
    }

    pub(crate) fn action(&self, position: usize) -> (&'a Action, &'a Member<'a>) {
        (&self.agent.actions[position], &self.lowered.roster.members[position])
    }

    pub(crate) fn position(&self, action: &str) -> Option<usize> {
        self.lowered.roster.position(action)
    }

    pub(crate) fn providers(&self, fact: &Name) -> &[usize] {
        self.providers.get(fact).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn fact_note(&self, fact: &str, message: impl Into<String>) -> Option<Note> {
        let declared = self.syntax.facts.iter().find(|declared| declared.field.name.text == fact)?;
        Some(self.at.note(declared.field.name.span, message))
    }

    pub(crate) fn placed(&self, written: &'a ast::Expr, expr: &'a Expr, title: impl Into<String>) -> Placed<'a> {
        Placed { at: self.at, written, expr, title: title.into() }
    }

    fn named(&self, kind: &str, conditions: &'a [Condition], written: &'a [ast::Criterion]) -> Vec<Placed<'a>> {
        let place = |(condition, written): (&'a Condition, &'a ast::Criterion)| {
            self.placed(&written.expr, &condition.expr, format!("the {kind} `{}`", condition.name))
        };
        conditions.iter().zip(written).map(place).collect()
    }

    pub(crate) fn criteria(&self) -> Vec<Placed<'a>> {
        self.named("criterion", self.agent.criteria(), self.syntax.goals.first().map_or(&[], |goal| &goal.criteria))
    }

    pub(crate) fn checks(&self, checkpoint: usize) -> Vec<Placed<'a>> {
        self.named("check", &self.agent.checkpoints[checkpoint].checks, &self.syntax.checkpoints[checkpoint].checks)
    }

    pub(crate) fn constraints(&self, kind: &str, conditions: &'a [Condition]) -> Vec<Placed<'a>> {
        let place = |condition: &'a Condition| {
            Some(self.placed(
                &self.constraints.get(&*condition.name)?.expr,
                &condition.expr,
                format!("the {kind} `{}`", condition.name),
            ))
        };
        conditions.iter().filter_map(place).collect()
    }

    /// All that must be true for a run to finish.
    pub(crate) fn to_finish(&self) -> Vec<Placed<'a>> {
        [self.criteria(), self.constraints("constraint", &self.agent.hard)].concat()
    }

    pub(crate) fn requires(&self, position: usize) -> Vec<Placed<'a>> {
        let (action, member) = self.action(position);
        let written = member
            .syntax
            .clauses
            .iter()
            .filter_map(|(_, clause)| if let ast::Clause::Requires(expr) = clause { Some(expr) } else { None });
        let place = |(condition, written): (&'a Condition, _)| Placed {
            at: member.at,
            written,
            expr: &condition.expr,
            title: format!("the `requires` of `{}`", action.name),
        };
        action.requires.iter().zip(written).map(place).collect()
    }

    pub(crate) fn plans(&self) -> impl Iterator<Item = (&'a Plan, &'a ast::Plan)> + use<'a> {
        self.agent.plans.iter().zip(&self.syntax.plans)
    }

    /// The actions that provide what these expressions read, and those that they need in turn.
    pub(crate) fn upstream(&self, exprs: impl IntoIterator<Item = &'a Expr>) -> BTreeSet<usize> {
        let (mut found, mut facts) = (BTreeSet::new(), BTreeSet::new());
        let mut pending: Vec<&Expr> = exprs.into_iter().collect();
        while !pending.is_empty() {
            let mut next = Vec::new();
            for expr in &pending {
                expr.walk(&mut |part| {
                    next.extend(if let Expr::Called(action) = part { self.position(action) } else { None })
                });
            }
            let read = self.agent.mentioned(pending.drain(..));
            next.extend(
                read.into_iter().filter(|fact| facts.insert(fact.clone())).flat_map(|fact| self.providers(&fact)),
            );
            pending.extend(
                next.into_iter()
                    .filter(|action| found.insert(*action))
                    .flat_map(|action| self.agent.actions[action].exprs()),
            );
        }
        found
    }

    /// The actions that a step is for. Without `using`, those that its `until` needs and no earlier step's does.
    pub(crate) fn actions_of(&self, plan: &'a Plan, step: &'a Step) -> BTreeSet<usize> {
        if !step.using.is_empty() {
            return step.using.iter().filter_map(|name| self.position(name)).collect();
        }
        let before = plan.before(step);
        let earlier = plan.steps.iter().filter(|other| before.contains(&other.name)).map(|other| &other.until.expr);
        &self.upstream([&step.until.expr]) - &self.upstream(earlier)
    }
}
