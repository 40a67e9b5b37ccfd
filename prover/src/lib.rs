//! Proves or refutes the `always` lines of tests, compares two sets of policies, and finds what can never happen.
//!
//! A proof is never wrong, only missing. So the encoding may allow more than the engine does, and never less, and
//! whatever is not modelled may give any answer. A refutation is believed only once the real engine has played it.
//!
//! From the bottom: `smt` has terms and the solver, `value` has symbolic values, and `expr` and `rego` evaluate the two
//! languages on those. `state`, `admission`, `effects` and `steps` model a run. `induction` and `proof` prove, and
//! `search` refutes. No part of the runtime depends on this crate, and it serves the library only.

mod admission;
mod books;
mod candidates;
mod compare;
mod dead;
mod effects;
mod expr;
mod induction;
mod proof;
mod rego;
mod search;
mod smt;
mod state;
mod steps;
mod subject;
#[cfg(test)]
mod tests;
mod value;

use std::time::Instant;

use belay_ir::{Move, Program, Test};
use belay_policy::Policies;
use belay_simulator::{Found, Setting, Simulation};
pub use compare::Difference;
pub use dead::Survey;
use proof::{Attempt, Property};
use smt::arena;
pub use smt::{Solver, SolverError};
use subject::Subject;

/// Each itinerary is followed this many times, with other values for whatever it leaves open.
const SEEDS_FOR_AN_ITINERARY: u64 = 4;
/// The runs that are tried at random when no itinerary leads anywhere. `belay test` is the place for many.
const RANDOM_RUNS: u64 = 100;

pub enum Outcome<Example> {
    Proved(Proof),
    Refuted(Example),
    Unknown(Obstacle),
}

#[derive(Debug)]
pub struct Proof {
    /// The constraints, rules and stubs that it uses.
    pub rests_on: Vec<String>,
    pub assumes: Vec<String>,
}

/// Why there is neither a proof nor a refutation.
#[derive(Debug)]
pub struct Obstacle {
    pub why: String,
    pub help: String,
    /// The line holds, but only because its action can never be called.
    pub is_vacuous: bool,
}

impl Obstacle {
    fn of_trouble(why: String) -> Self {
        let help = "give it a longer --timeout, or state a line with plainer arithmetic about fewer actions".into();
        Self { why, help, is_vacuous: false }
    }

    fn of_a_bad_program() -> Self {
        Self { why: "the program lacks the agent or the line".into(), help: "build it again".into(), is_vacuous: false }
    }
}

/// Answers questions about one program. It recurses as deeply as the evaluators do.
pub struct Prover<'a> {
    pub solver: &'a mut Solver,
    pub program: &'a Program,
    pub setting: Setting<'a>,
    /// Without this, no runs are tried at random, and a refutation is not shortened.
    pub is_thorough: bool,
}

impl Prover<'_> {
    /// Proves or refutes the `always` at this position among a test's lines. A refutation has none of its other `always`.
    pub fn line(&mut self, test: &Test, position: usize, deadline: Instant) -> Outcome<Found> {
        self.begin(deadline);
        let subject = Subject::new(self.program, self.setting.policies, &test.agent, Some(test));
        let (Some(subject), Some(Move::Always { on, holds })) =
            (subject, test.lines.get(position).map(|line| &line.does))
        else {
            return Outcome::Unknown(Obstacle::of_a_bad_program());
        };
        let property = Property { on: on.as_ref(), holds };
        // A proof that runs out of time leaves some for the search.
        self.begin(Instant::now() + deadline.saturating_duration_since(Instant::now()) * 2 / 3);
        let obstacle = match proof::attempt(self.solver, &subject, &property) {
            Attempt::Proved(proof) => return Outcome::Proved(proof),
            Attempt::Vacuous(obstacle) => return Outcome::Unknown(obstacle),
            Attempt::Failed(obstacle) => obstacle,
        };

        self.begin(deadline);
        let is_kept =
            |(at, line): &(usize, &belay_ir::Line)| *at == position || !matches!(line.does, Move::Always { .. });
        let alone = Test {
            lines: test.lines.iter().enumerate().filter(is_kept).map(|(_, line)| line.clone()).collect(),
            ..test.clone()
        };
        let Ok(simulation) = Simulation::new(self.program, &alone, self.setting) else {
            return Outcome::Unknown(obstacle);
        };
        let is_in_time = || Instant::now() < deadline;
        let seeds = |count| (0..count).take_while(move |_| is_in_time());
        let follow = |itinerary: &_| {
            simulation.follow(itinerary, seeds(SEEDS_FOR_AN_ITINERARY)).err().filter(|failed| failed.is_violation())
        };
        let failed = search::find(self.solver, &subject, &property, follow)
            .or_else(|| simulation.search(seeds(if self.is_thorough { RANDOM_RUNS } else { 0 }), &mut |_| {}).err());
        match failed.map(|failed| simulation.shrink_while(*failed, &|| self.is_thorough && is_in_time())) {
            Some(found) if found.is_replayed => Outcome::Refuted(found),
            Some(Found { lines, played, .. }) if lines.is_empty() => Outcome::Unknown(Obstacle {
                why: format!(
                    "the test's own lines fail: {}",
                    played.failure.map(|failure| failure.why).unwrap_or_default()
                ),
                help: "run `belay test`, and mend them".into(),
                is_vacuous: false,
            }),
            _ => Outcome::Unknown(obstacle),
        }
    }

    /// Whether some call of an agent is stopped by `strict` and not by `loose`. Each has policies for every agent.
    pub fn loosened(
        &mut self,
        agent: &str,
        strict: &[Policies],
        loose: &[Policies],
        deadline: Instant,
    ) -> Outcome<Box<Difference>> {
        self.begin(deadline);
        match Subject::new(self.program, strict, agent, None).zip(Subject::new(self.program, loose, agent, None)) {
            Some((strict, loose)) => compare::loosened(self.solver, &strict, &loose),
            None => Outcome::Unknown(Obstacle::of_a_bad_program()),
        }
    }

    pub fn survey(&mut self, agent: &str, deadline: Instant) -> Survey {
        self.begin(deadline);
        let subject = Subject::new(self.program, self.setting.policies, agent, None);
        subject.map(|subject| dead::survey(self.solver, &subject)).unwrap_or_default()
    }

    fn begin(&mut self, deadline: Instant) {
        arena::reset(deadline);
        self.solver.take_trouble();
    }
}
