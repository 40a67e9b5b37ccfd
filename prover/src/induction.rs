//! Finds the largest set of candidates that holds at the start and is kept by every step. This is Houdini's algorithm:
//! it throws out whatever some step can break, until no step breaks any of the rest.

use std::collections::BTreeSet;

use belay_ir::Expr;

use crate::admission::Guard;
use crate::candidates::{Candidate, Cone};
use crate::smt::{Answer, Effort, Precision, Query, Solver, Term, arena};
use crate::state::State;
use crate::steps::{self, Step};
use crate::subject::Subject;
use crate::value::Place;

pub(crate) struct Invariants {
    candidates: Vec<Candidate>,
    /// The positions of the candidates that have not been thrown out.
    kept: Vec<usize>,
    obligations: Vec<Obligation>,
}

/// One step, with what each candidate is before it and after it.
struct Obligation {
    before: Vec<Term>,
    /// `None` if the step leaves it as it is.
    after: Vec<Option<Term>>,
    given: Term,
    guards: Vec<Guard>,
}

impl Invariants {
    pub(crate) fn none() -> Self {
        Self { candidates: Vec::new(), kept: Vec::new(), obligations: Vec::new() }
    }

    /// `state` is any state at all. `Coarse` is quick, and keeps fewer.
    pub(crate) fn infer(
        solver: &mut Solver,
        (subject, state): (&Subject, &State),
        (cone, candidates): (&Cone, Vec<Candidate>),
        precision: Precision,
    ) -> Self {
        let now = Vec::from_iter(candidates.iter().map(|candidate| candidate.at(state)));
        let initial = State::initial(subject);
        let mut obligations = vec![Obligation {
            before: vec![Term::TRUE; candidates.len()],
            after: candidates.iter().map(|candidate| Some(candidate.at(&initial))).collect(),
            given: Term::TRUE,
            guards: Vec::new(),
        }];
        let mut add = |step: Step| {
            let before = |(candidate, now): (&Candidate, &Term)| {
                *now & Term::all(step.earlier.iter().map(|state| candidate.at(state)))
            };
            let after =
                |(candidate, now): (&Candidate, &Term)| Some(candidate.at(&step.after)).filter(|after| after != now);
            obligations.push(Obligation {
                before: candidates.iter().zip(&now).map(before).collect(),
                after: candidates.iter().zip(&now).map(after).collect(),
                given: step.given,
                guards: step.guards,
            });
        };

        add(steps::drift(subject, state));
        let (mut facts, mut counted, mut ledgers) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        subject.agent.walk(candidates.iter().flat_map(Candidate::exprs), |part| match part {
            Expr::Fact(name) | Expr::Entry(name, _) | Expr::Verified(name, _) => drop(facts.insert(name.clone())),
            Expr::Called(name) => drop(counted.insert(name.clone())),
            Expr::Total(name, _) => drop(ledgers.insert(name.clone())),
            _ => {}
        });
        // The cone says what is worth guessing at. Whatever can change a guess must be checked, in it or not.
        let others =
            subject.agent.actions.iter().filter(|action| cone.actions.iter().all(|own| own.name != action.name));
        for action in cone.actions.iter().rev().copied().chain(others).take_while(|_| !arena::is_exhausted()) {
            if counted.contains(&action.name) || action.provides.iter().any(|each| facts.contains(&each.fact)) {
                add(steps::outcome(subject, state, action));
            }
        }
        for agent in
            subject.program.agents.iter().filter(|agent| ledgers.iter().any(|name| agent.ledgers.contains_key(name)))
        {
            let Some(other) = Subject::new(subject.program, subject.all_policies, &agent.name, None) else { continue };
            for action in
                agent.actions.iter().filter(|action| action.postings.iter().any(|each| ledgers.contains(&each.ledger)))
            {
                add(steps::posting(state, &other, action));
            }
        }

        let mut invariants = Self { kept: (0..candidates.len()).collect(), candidates, obligations };
        while invariants.throw_out_what_breaks(solver, precision) {}
        if arena::is_exhausted() { Self::none() } else { invariants }
    }

    /// Goes through the steps once, and says whether any candidate was thrown out.
    fn throw_out_what_breaks(&mut self, solver: &mut Solver, precision: Precision) -> bool {
        let at_first = self.kept.len();
        for obligation in &self.obligations {
            loop {
                let changed = Vec::from_iter(
                    self.kept
                        .iter()
                        .filter_map(|at| Some((*at, obligation.after[*at].filter(|after| *after != Term::TRUE)?))),
                );
                if changed.is_empty() {
                    break;
                }
                // A formula with a quantifier has no value that can be asked for, so a flag stands for each.
                let flags = Vec::from_iter(changed.iter().map(|_| Place::fresh().flag("")));
                let mut facts = vec![obligation.given, Term::any(flags.clone())];
                facts.extend(changed.iter().zip(&flags).map(|((_, after), is_broken)| is_broken.equals(!*after)));
                facts.extend(self.kept.iter().map(|at| obligation.before[*at]));
                facts.extend(obligation.guards.iter().map(|guard| guard.holds));
                let query = Query { wanted: flags.clone(), precision, effort: Effort::Brief, ..Query::of(facts) };
                let model = match solver.ask(&query) {
                    Answer::Impossible(_) => break,
                    Answer::Possible(model) => Some(model).filter(|model| flags.iter().any(|flag| model.holds(*flag))),
                    Answer::Unknown => None,
                };
                let broken = changed
                    .iter()
                    .zip(&flags)
                    .filter(|(_, flag)| model.as_ref().is_none_or(|model| model.holds(**flag)));
                let broken = BTreeSet::from_iter(broken.map(|((at, _), _)| *at));
                self.kept.retain(|at| !broken.contains(at));
            }
        }
        self.kept.len() < at_first
    }

    /// Each invariant, of all these states.
    pub(crate) fn at(&self, states: &[&State]) -> Vec<Term> {
        self.kept.iter().map(|at| Term::all(states.iter().map(|state| self.candidates[*at].at(state)))).collect()
    }

    /// The guards that keep some of the invariants, by their positions in [`at`](Self::at), and all that those need.
    pub(crate) fn guards_behind(&self, solver: &mut Solver, used: impl IntoIterator<Item = usize>) -> Vec<String> {
        let mut pending = BTreeSet::from_iter(used.into_iter().map(|position| self.kept[position]));
        let (mut done, mut titles) = (BTreeSet::new(), Vec::new());
        while !pending.is_empty() {
            let goals = std::mem::take(&mut pending);
            done.extend(goals.iter().copied());
            for obligation in &self.obligations {
                let is_broken = !Term::all(goals.iter().filter_map(|at| obligation.after[*at]));
                let mut named = Vec::from_iter(obligation.guards.iter().map(|guard| guard.holds));
                named.extend(self.kept.iter().map(|at| obligation.before[*at]));
                let query = Query { named, effort: Effort::Brief, ..Query::of([obligation.given, is_broken]) };
                // It has been proved, so without an answer the list is only longer than it need be.
                for position in solver.rule_out(&query).unwrap_or_else(|| (0..query.named.len()).collect()) {
                    match obligation.guards.get(position) {
                        Some(guard) => titles.push(guard.title.clone()),
                        None => pending.extend(
                            Some(self.kept[position - obligation.guards.len()]).filter(|at| !done.contains(at)),
                        ),
                    }
                }
            }
        }
        titles
    }
}
