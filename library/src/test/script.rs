//! Runs one test of an `.agent` file, and spreads a search over the cores.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use belay_compiler::internal::Placed;
use belay_engine::Policies;
use belay_engine::log::{Event, Record};
use belay_ir::{Program, Test, written};
use belay_simulator::{Found, Setting, Simulation};

use super::coverage::{Reached, Tracker};
use super::{TestFailure, TestOptions, TestResult};
use crate::files::folder_of;
use crate::story::{Detail, Story};
use crate::{Error, RunError, STACK_SIZE};

const DEFAULT_RUNS: u64 = 10_000;

pub(super) struct Script<'a> {
    pub(super) file: &'a Path,
    pub(super) program: &'a Program,
    pub(super) policies: &'a [Policies],
    pub(super) test: &'a Test,
    /// A built file has none.
    pub(super) place: Option<&'a Placed>,
}

impl Script<'_> {
    pub(super) fn run(&self, options: &TestOptions, coverage: &mut Tracker) -> Result<TestResult, Error> {
        let started = Instant::now();
        let folder = folder_of(self.file)?;
        let read_file = |path: &str| belay_runtime::internal::read_file(&folder, path);
        let setting = Setting { policies: self.policies, read_file: &read_file };
        let simulation = Simulation::new(self.program, self.test, setting)
            .map_err(|problem| RunError::Definition(problem.to_string()))?;

        let mut reached = Reached::default();
        let (runs, found) = match simulation.searches() {
            None => {
                let played = simulation.play();
                reached.note(self.program, &played.records);
                (None, Some(Found { lines: Vec::new(), is_replayed: false, played }))
            }
            Some(own_runs) => {
                let runs = options.runs.or(own_runs.map(u64::from)).unwrap_or(DEFAULT_RUNS);
                let (tried, found) = self.search(&simulation, options.seed, runs, &mut reached)?;
                (Some(tried), found)
            }
        };
        coverage.note(self.file, reached);
        Ok(TestResult {
            name: self.test.name.clone(),
            file: self.file.display().to_string(),
            line: self.place.map(|place| place.name.line_column().0),
            failure: found.and_then(|found| self.failure(found)),
            time: started.elapsed(),
            runs,
        })
    }

    /// Gives how many runs were tried. The failure is that of the lowest seed, however many threads there are.
    fn search(
        &self,
        simulation: &Simulation,
        seed: u64,
        runs: u64,
        reached: &mut Reached,
    ) -> Result<(u64, Option<Found>), Error> {
        let first_seed = seed.wrapping_shl(32);
        let next = AtomicU64::new(0);
        let end = AtomicU64::new(runs);
        let next_seed = || {
            let run = next.fetch_add(1, Ordering::Relaxed);
            (run < end.load(Ordering::Relaxed)).then(|| first_seed.wrapping_add(run))
        };
        let work = || {
            let mut reached = Reached::default();
            let mut note = |records: &[Record]| reached.note(self.program, records);
            let failed = simulation.search(std::iter::from_fn(next_seed), &mut note).err();
            if let Some(failed) = &failed {
                end.fetch_min(failed.seed.wrapping_sub(first_seed) + 1, Ordering::Relaxed);
            }
            reached.rules = belay_engine::take_fired();
            (reached, failed)
        };

        let mut failures = Vec::new();
        for (own, failed) in on_every_core(work)? {
            reached.merge(own);
            failures.extend(failed);
        }
        let earliest = failures.into_iter().min_by_key(|failed| failed.seed.wrapping_sub(first_seed));
        Ok((end.into_inner(), earliest.map(|failed| simulation.shrink(*failed))))
    }

    fn failure(&self, found: Found) -> Option<TestFailure> {
        let failure = found.played.failure?;
        let place = self.place.and_then(|place| place.lines.get(failure.line));
        Some(TestFailure {
            line: place.map(|place| place.line_column().0),
            expected: self.test.lines.get(failure.line).map(|line| line.text.clone()),
            round: Some(failure.round),
            why: failure.why,
            story: last_rounds(&found.played.records),
            shortest: (!found.lines.is_empty()).then(|| as_test(self.test, "the shortest run", &found.lines)),
        })
    }
}

/// The lines of a run that breaks one of a test's own, as a test to paste.
pub(crate) fn as_test(test: &Test, title: &str, lines: &[String]) -> String {
    let name = written::string(&format!("{} ({title})", test.name));
    let agent = written::name(&test.agent);
    let source = format!("belay 1\ntest {name} for {agent} {{\n{}\n}}\n", lines.join("\n"));
    let formatted = belay_dsl::format(&source).unwrap_or(source);
    formatted.trim_start_matches("belay 1").trim_start().to_owned()
}

fn on_every_core<T: Send>(work: impl Fn() -> T + Sync) -> Result<Vec<T>, Error> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| {
        let mut workers = Vec::new();
        for _ in 0..cores {
            let thread = std::thread::Builder::new().stack_size(STACK_SIZE);
            workers.push(thread.spawn_scoped(scope, &work).map_err(Error::Thread)?);
        }
        let mut results = Vec::new();
        for worker in workers {
            results.push(worker.join().map_err(|_| Error::Bug("a search stopped"))?);
        }
        Ok(results)
    })
}

/// The round in which the model is being asked has little to tell, so the one before it is shown too.
pub(crate) fn last_rounds(records: &[Record]) -> String {
    let mut story = Story::new(Detail::Live);
    let mut rounds: Vec<String> = Vec::new();
    for record in records {
        let told = story.tell(&record.event);
        if matches!(record.event, Event::Round { .. }) {
            rounds.push(told);
        } else if let Some(round) = rounds.last_mut() {
            *round += &told;
        }
    }
    rounds[rounds.len().saturating_sub(2)..].concat()
}
