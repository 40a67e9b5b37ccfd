//! Guesses at invariants. A wrong guess costs only time, since induction throws it out.

use std::collections::BTreeSet;

use belay_ir::{Action, BinaryOp, Expr, Fill, Gives, Name, Value, Var, Via};

use crate::expr::{Args, Scope};
use crate::smt::Term;
use crate::state::State;
use crate::subject::Subject;
use crate::value::Lack;

/// With more, the later guesses are left out.
const MOST: usize = 400;

/// Something that may hold of the stored facts in every state.
#[derive(Clone, PartialEq)]
pub(crate) struct Candidate {
    holds: Expr,
    /// What stands for the arguments that it names.
    args: Vec<(Name, Expr)>,
    /// With these, only their calls count while they are in doubt.
    doubting: Option<Vec<Name>>,
}

impl Candidate {
    fn of(holds: Expr) -> Self {
        Self { holds, args: Vec::new(), doubting: None }
    }

    pub(crate) fn at(&self, state: &State) -> Term {
        let settled = self.doubting.as_ref().map(|actions| {
            let mut settled = state.clone().settled(None);
            settled
                .counts
                .extend(actions.iter().filter_map(|action| Some((action.clone(), *state.counts.get(action)?))));
            settled
        });
        let mut scope = Scope::of(settled.as_ref().unwrap_or(state));
        let args = Args::from_iter(
            self.args.iter().map(|(name, expr)| (name.clone(), scope.value(expr).or_else(|_| Lack::Missing.into()))),
        );
        scope.with_args(&args).holds(&self.holds)
    }

    pub(crate) fn exprs(&self) -> impl Iterator<Item = &Expr> {
        [&self.holds].into_iter().chain(self.args.iter().map(|(_, expr)| expr))
    }
}

/// The facts and actions that can bear on some expressions and calls.
pub(crate) struct Cone<'a> {
    pub(crate) facts: BTreeSet<Name>,
    pub(crate) actions: Vec<&'a Action>,
}

impl<'a> Cone<'a> {
    pub(crate) fn of(subject: &Subject<'a>, exprs: &[&Expr], calls: &[&Name]) -> Self {
        let agent = subject.agent;
        let mut facts = agent.mentioned(exprs.iter().copied());
        let mut wanted = counted(subject, exprs.iter().copied().chain(agent.filters.iter().map(|filter| &filter.when)));
        wanted.extend(calls.iter().copied().cloned());
        let mut actions: Vec<&Action> = Vec::new();
        loop {
            let bears = |action: &&Action| {
                wanted.contains(&action.name) || action.provides.iter().any(|each| facts.contains(&each.fact))
            };
            let known = BTreeSet::from_iter(actions.iter().map(|action| &action.name));
            let more =
                Vec::from_iter(agent.actions.iter().filter(|action| !known.contains(&action.name)).filter(bears));
            if more.is_empty() {
                return Self { facts, actions };
            }
            for action in more {
                facts.extend(subject.guarding(action));
                wanted.extend(counted(subject, action.exprs()));
                wanted.extend(subject.policies.iter().flat_map(|policies| policies.totals()).filter_map(|total| {
                    match &total.of {
                        belay_policy::Measure::Successes { action, .. } => Some(action.clone()),
                        _ => None,
                    }
                }));
                actions.push(action);
            }
        }
    }

    /// That an action is never called, and that a fact is never known.
    pub(crate) fn nevers(&self, subject: &Subject) -> Vec<Candidate> {
        let is_empty = |name: &Name| match subject.agent.is_keyed(name) {
            true => compare(BinaryOp::Equal, Expr::Call(belay_ir::Function::Count, vec![Expr::Fact(name.clone())]), 0),
            false => not(known(name)),
        };
        let facts = self.facts.iter().filter(|name| subject.traits.get(*name).is_some_and(|traits| !traits.is_free));
        facts
            .map(is_empty)
            .chain(self.actions.iter().map(|action| is_never_called(action)))
            .map(Candidate::of)
            .collect()
    }

    /// `lines` are the test's `always` lines, each with the action that it is `on`.
    pub(crate) fn candidates(&self, subject: &Subject, lines: &[(Option<&Action>, &Expr)]) -> Vec<Candidate> {
        let mut all = Vec::new();
        for (on, holds) in lines {
            for part in conjuncts(holds).into_iter().filter(|part| !part.contains(|part| *part == Expr::Var(Var::Call)))
            {
                let bound = |param: &belay_ir::Param| {
                    if let Fill::Bound(expr) = &param.fill {
                        Some((param.field.name.clone(), expr.clone()))
                    } else {
                        None
                    }
                };
                let args = Vec::from_iter(on.iter().flat_map(|action| &action.params).filter_map(bound));
                all.extend([part.clone(), not_false(part)].map(|holds| Candidate {
                    holds,
                    args: args.clone(),
                    doubting: None,
                }));
            }
        }
        all.extend(
            subject
                .agent
                .hard
                .iter()
                .flat_map(|hard| [&hard.expr].into_iter().chain(conjuncts(&hard.expr)))
                .map(|part| Candidate::of(not_false(part))),
        );
        all.extend(
            self.facts.iter().filter(|name| !subject.agent.is_keyed(name)).map(|name| Candidate::of(known(name))),
        );
        for action in &self.actions {
            self.guess_about(subject, action, &mut all);
        }

        // A call rests on others that are known to have happened, since none is made while another is in doubt.
        let is_a_line =
            |candidate: &Candidate| lines.iter().any(|(_, holds)| conjuncts(holds).contains(&&candidate.holds));
        for candidate in all.clone() {
            let actions = counted(subject, [&candidate.holds]);
            if actions.len() > 1 {
                all.extend(
                    actions.into_iter().map(|action| Candidate { doubting: Some(vec![action]), ..candidate.clone() }),
                );
            } else if !actions.is_empty()
                && !subject.agent.mentioned([&candidate.holds]).is_empty()
                && is_a_line(&candidate)
            {
                all.push(Candidate { doubting: Some(Vec::new()), ..candidate });
            }
        }

        let mut distinct = self.nevers(subject);
        let has_its_arguments = |candidate: &Candidate| {
            !candidate
                .holds
                .contains(|part| matches!(part, Expr::Arg(name) if candidate.args.iter().all(|(own, _)| own != name)))
        };
        let most = distinct.len() + MOST;
        for candidate in all.into_iter().filter(has_its_arguments) {
            if distinct.len() < most && !distinct.contains(&candidate) {
                distinct.push(candidate);
            }
        }
        distinct
    }

    fn guess_about(&self, subject: &Subject, action: &Action, all: &mut Vec<Candidate>) {
        let called = || Expr::Called(action.name.clone());
        let conditions = action.requires.iter().chain(&action.constraints);
        let guards = Vec::from_iter(conditions.flat_map(|condition| conjuncts(&condition.expr)));

        // What had to be so for a call may stay so.
        let mut before = Vec::from_iter(guards.iter().map(|guard| (*guard).clone()));
        before.extend(subject.guarding(action).iter().filter(|name| !subject.agent.is_keyed(name)).map(known));
        for holds in &before {
            all.push(Candidate::of(or(is_never_called(action), holds.clone())));
        }
        for guard in &guards {
            if let Expr::Binary(op, left, right) = guard
                && (**left == called() || **right == called())
            {
                let limit = if **left == called() { right } else { left };
                let one_more = Expr::Binary(BinaryOp::Add, limit.clone(), Expr::Const(1.into()).into());
                let limit = if matches!(op, BinaryOp::Less | BinaryOp::Greater) { (**limit).clone() } else { one_more };
                all.push(Candidate::of(or(
                    is_never_called(action),
                    not_false(&Expr::Binary(BinaryOp::AtMost, called().into(), limit.into())),
                )));
            }
        }

        for provide in action.provides.iter().filter(|each| each.key.is_none() && self.facts.contains(&each.fact)) {
            let (fact, is_unknown) = (Expr::Fact(provide.fact.clone()), not(known(&provide.fact)));
            all.push(Candidate::of(or(is_never_called(action), known(&provide.fact))));
            let after = before.iter().cloned().chain([not(is_never_called(action))]);
            all.extend(after.map(|holds| Candidate::of(or(is_unknown.clone(), holds))));

            // What a guard says of an argument may hold of the fact that keeps it.
            let member =
                |name: &Name| Expr::Index(fact.clone().into(), Expr::Const(Value::String(name.clone())).into());
            let kept = match &provide.value {
                Expr::Arg(name) => vec![(name.clone(), fact.clone())],
                Expr::Record(fields) => {
                    fields
                        .iter()
                        .filter_map(|(field, value)| {
                            if let Expr::Arg(name) = value { Some((name.clone(), member(field))) } else { None }
                        })
                        .collect()
                }
                Expr::Var(Var::Result) if action.via == Via::Model => {
                    action.params.iter().map(|param| (param.field.name.clone(), member(&param.field.name))).collect()
                }
                _ => Vec::new(),
            };
            for guard in &guards {
                all.push(Candidate { holds: not_false(guard), args: kept.clone(), doubting: None });
                if let Expr::Binary(op, left, right) = guard {
                    let as_fact = |side: &Expr| if *side == provide.value { fact.clone() } else { side.clone() };
                    all.push(Candidate::of(not_false(&Expr::Binary(*op, as_fact(left).into(), as_fact(right).into()))));
                }
            }
            let constants = constants(subject, action, &provide.value);
            all.extend(constants.into_iter().map(|(field, value)| {
                let part = field.map_or(fact.clone(), |field| member(&field));
                Candidate::of(not_false(&Expr::Binary(BinaryOp::Equal, part.into(), Expr::Const(value).into())))
            }));
            all.push(Candidate::of(not_false(&compare(BinaryOp::AtLeast, fact.clone(), 0))));
        }
    }
}

/// What a provided value, or a field of it, is when it is written out or comes from a stub.
fn constants(subject: &Subject, action: &Action, value: &Expr) -> Vec<(Option<Name>, Value)> {
    let fields = |expr: &Expr| match expr {
        Expr::Const(Value::Map(fields)) => {
            fields.iter().map(|(name, item)| (Some(name.clone()), item.clone())).collect()
        }
        Expr::Const(value) => vec![(None, value.clone())],
        Expr::Record(fields) => fields
            .iter()
            .filter_map(
                |(name, item)| {
                    if let Expr::Const(item) = item { Some((Some(name.clone()), item.clone())) } else { None }
                },
            )
            .collect(),
        _ => Vec::new(),
    };
    let stubs = subject.stubs(action).unwrap_or_default();
    let results =
        stubs.iter().flat_map(|(_, gives)| if let Gives::Result(expr) = gives { fields(expr) } else { Vec::new() });
    match value {
        Expr::Var(Var::Result) => results.collect(),
        Expr::Index(whole, name) if let (Expr::Var(Var::Result), Expr::Const(name)) = (&**whole, &**name) => {
            results.filter(|(field, _)| field.as_deref() == name.as_str()).map(|(_, item)| (None, item)).collect()
        }
        other => fields(other),
    }
}

/// The actions whose calls these expressions count, also through `let`.
pub(crate) fn counted<'e>(subject: &Subject<'e>, exprs: impl IntoIterator<Item = &'e Expr>) -> BTreeSet<Name> {
    let mut actions = BTreeSet::new();
    subject.agent.walk(exprs, |part| {
        if let Expr::Called(action) = part {
            actions.insert(action.clone());
        }
    });
    actions
}

fn conjuncts(expr: &Expr) -> Vec<&Expr> {
    if let Expr::And(left, right) = expr { [conjuncts(left), conjuncts(right)].concat() } else { vec![expr] }
}

fn known(fact: &Name) -> Expr {
    Expr::Known(Expr::Fact(fact.clone()).into())
}

fn not(expr: Expr) -> Expr {
    Expr::Not(expr.into())
}

fn or(one: Expr, other: Expr) -> Expr {
    Expr::Or(one.into(), other.into())
}

fn not_false(expr: &Expr) -> Expr {
    or(not(Expr::Known(expr.clone().into())), expr.clone())
}

fn compare(op: BinaryOp, left: Expr, number: i64) -> Expr {
    Expr::Binary(op, left.into(), Expr::Const(number.into()).into())
}

fn is_never_called(action: &Action) -> Expr {
    compare(BinaryOp::Equal, Expr::Called(action.name.clone()), 0)
}
