//! Proving the `always` lines of tests for every model, and comparing two sets of policies. It needs the Z3 solver.

mod against;
mod findings;
mod report;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use belay_compiler::internal::{Placed, Workspace};
use belay_engine::Policies;
use belay_ir::{Move, Test};
pub use belay_prover::SolverError;
use belay_prover::{Outcome, Prover, Solver};
use belay_runtime::Disk;
use belay_simulator::Setting;
pub use report::{Claim, Finding, ProofReport, Standing};

use crate::files::folder_of;
use crate::project::built_text;
use crate::test::is_picked;
use crate::test::script::{as_test, last_rounds};
use crate::{Error, Program, Project, RunError};

/// What to prove, and for how long to try.
#[derive(Clone, Debug)]
pub struct ProveOptions {
    /// Only the tests with any of these in their name, in any case. With none, all are taken.
    pub filters: Vec<String>,
    /// Policies to compare each agent's own with, in place of proving its tests.
    pub against: Vec<PathBuf>,
    /// For all the work. What is not decided by then is unknown.
    pub timeout: Duration,
}

impl Default for ProveOptions {
    fn default() -> Self {
        Self { filters: Vec::new(), against: Vec::new(), timeout: Duration::from_secs(60) }
    }
}

/// One file, compiled.
struct Unit<'a> {
    file: &'a Path,
    program: Program,
    /// One for each agent.
    policies: Vec<Policies>,
    /// A built file has none.
    places: Vec<Placed>,
}

/// Shares out the time, so that one hard question leaves some for the rest.
struct Clock {
    deadline: Instant,
    questions_left: usize,
}

impl Project {
    /// Proves or refutes each `always` line of the tests that are `against any model`. A line that is not proved is no error.
    pub fn prove(&self, options: &ProveOptions) -> Result<ProofReport, Error> {
        self.prove_with_progress(options, |_| {})
    }

    /// As [`prove`](Self::prove), and shows each claim to `on_result` as it is decided.
    pub fn prove_with_progress(
        &self,
        options: &ProveOptions,
        mut on_result: impl FnMut(&Claim),
    ) -> Result<ProofReport, Error> {
        let deadline = Instant::now() + options.timeout.min(Duration::from_secs(365 * 86_400));
        let mut workspace = Workspace::new(&Disk, self.files.iter().cloned());
        let units =
            self.files.iter().map(|file| Unit::of(self, &mut workspace, file)).collect::<Result<Vec<_>, _>>()?;
        let lines =
            Vec::from_iter(units.iter().flat_map(|unit| unit.lines(&options.filters).map(move |line| (unit, line))));
        if lines.is_empty() && !options.filters.is_empty() {
            return Err(Error::NoTestMatches { filters: options.filters.clone() });
        }
        // A solver that is slow to start is not blamed for a short timeout.
        let mut solver = Solver::find(deadline.max(Instant::now() + Duration::from_secs(1)))?;
        let mut report = ProofReport::default();
        let mut record = |claim: Claim| {
            on_result(&claim);
            report.results.push(claim);
        };
        if !options.against.is_empty() {
            against::compare(self, &units, &options.against, (&mut solver, deadline), &mut record)?;
            return Ok(report);
        }

        let mut clock = Clock { deadline, questions_left: lines.len() };
        for (unit, (test, position)) in lines {
            record(unit.prove(&mut solver, test, position, clock.next_deadline())?);
        }
        if options.filters.is_empty() {
            report.findings = findings::of(&units, &mut solver, deadline)?;
        }
        Ok(report)
    }
}

impl<'a> Unit<'a> {
    fn of(project: &Project, workspace: &mut Workspace, file: &'a Path) -> Result<Self, Error> {
        let program = project.compile(workspace, file)?;
        belay_runtime::internal::validate(&program)?;
        let policies = program.agents.iter().map(|agent| Policies::load(&agent.policy)).collect::<Result<_, _>>();
        let policies =
            policies.map_err(|_| RunError::Definition(format!("the policies of {} do not load", file.display())))?;
        let places = if built_text(&Disk, file).is_some() { Vec::new() } else { workspace.places_of_tests(file) };
        Ok(Self { file, program, policies, places })
    }

    /// The position of each test and of each line in it that is to be proved.
    fn lines(&self, filters: &[String]) -> impl Iterator<Item = (usize, usize)> {
        let searches = |test: &Test| test.lines.iter().any(|line| matches!(line.does, Move::AnyModel(_)));
        let tests = self
            .program
            .tests
            .iter()
            .enumerate()
            .filter(move |(_, test)| searches(test) && is_picked(filters, &test.name));
        tests.flat_map(|(number, test)| {
            let always = test.lines.iter().enumerate().filter(|(_, line)| matches!(line.does, Move::Always { .. }));
            always.map(move |(position, _)| (number, position))
        })
    }

    fn with_prover<T>(&self, solver: &mut Solver, work: impl FnOnce(&mut Prover) -> T) -> Result<T, Error> {
        let folder = folder_of(self.file)?;
        let read_file = |path: &str| belay_runtime::internal::read_file(&folder, path);
        let setting = Setting { policies: &self.policies, read_file: &read_file };
        Ok(work(&mut Prover { solver, program: &self.program, setting, is_thorough: true }))
    }

    fn prove(&self, solver: &mut Solver, number: usize, position: usize, deadline: Instant) -> Result<Claim, Error> {
        let (test, started) = (&self.program.tests[number], Instant::now());
        let outcome = self.with_prover(solver, |prover| prover.line(test, position, deadline))?;
        let line =
            self.places.get(number).and_then(|placed| placed.lines.get(position)).map(|place| place.line_column().0);
        let claim = Claim::new(&test.name, &test.lines[position].text, self.file, line, started);
        Ok(claim.decided(outcome, |claim, found| {
            let title = line.map_or("refuted".into(), |line| format!("line {line} is refuted"));
            claim.why = found.played.failure.map(|failure| failure.why);
            claim.story = last_rounds(&found.played.records);
            claim.counterexample = Some(as_test(test, &title, &found.lines));
        }))
    }
}

impl Clock {
    fn next_deadline(&mut self) -> Instant {
        let (now, shares) = (Instant::now(), self.questions_left.clamp(1, 4) as u32);
        self.questions_left = self.questions_left.saturating_sub(1);
        now + self.deadline.saturating_duration_since(now) / shares
    }
}

impl Claim {
    fn decided<Example>(mut self, outcome: Outcome<Example>, show: impl FnOnce(&mut Self, Example)) -> Self {
        match outcome {
            Outcome::Proved(proof) => {
                self.result = Standing::Proved;
                (self.rests_on, self.assumes) = (proof.rests_on, proof.assumes);
            }
            Outcome::Refuted(example) => {
                self.result = Standing::Refuted;
                show(&mut self, example);
            }
            Outcome::Unknown(obstacle) => {
                self.is_vacuous = obstacle.is_vacuous;
                (self.why, self.help) = (Some(obstacle.why), Some(obstacle.help));
            }
        }
        self
    }
}
