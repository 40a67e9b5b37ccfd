//! Runs one test of an `.agent` file, and spreads a search over the cores.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use belay_compiler::internal::Placed;
use belay_engine::Policies;
use belay_engine::log::Event;
use belay_ir::{Program, Test, written};
use belay_simulator::{Found, Played, Setting, Simulation};

use super::coverage::{Coverage, Reached};
use super::{Case, Problem};
use crate::story::{Detail, Story};
use crate::{Failure, Outcome, args, load};

const DEFAULT_RUNS: u64 = 10_000;

pub(super) struct Subject<'a> {
    pub(super) file: &'a Path,
    pub(super) program: &'a Program,
    pub(super) policies: &'a [Policies],
    /// A built file has none.
    pub(super) place: Option<&'a Placed>,
}

pub(super) fn run(subject: &Subject, test: &Test, flags: &args::Test, coverage: &mut Coverage) -> Outcome<Case> {
    let (started, folder) = (Instant::now(), load::folder_of(subject.file)?);
    let read_file = |path: &str| belay_runtime::internal::read_file(&folder, path);
    let simulation =
        Simulation::new(subject.program, test, Setting { policies: subject.policies, read_file: &read_file })
            .map_err(Failure)?;
    let mut reached = Reached::default();
    let (runs, found) = match simulation.searches() {
        None => {
            let played = simulation.play();
            reached.note(subject.program, &played.records);
            (None, Some(Found { lines: Vec::new(), played }))
        }
        Some(own) => {
            let (runs, found) = search(
                &simulation,
                subject.program,
                flags.seed,
                flags.runs.or(own.map(u64::from)).unwrap_or(DEFAULT_RUNS),
                &mut reached,
            )?;
            (Some(runs), found)
        }
    };
    coverage.note(subject.file, reached);
    let failure = found.and_then(|found| problem(subject, test, found));
    let line = subject.place.map(|place| place.name.line_column().0);
    Ok(Case {
        file: subject.file.display().to_string(),
        line,
        name: test.name.clone(),
        time: started.elapsed(),
        runs,
        failure,
    })
}

/// Gives how many runs were tried. The failure is that of the lowest seed, however many threads there are.
fn search(
    simulation: &Simulation,
    program: &Program,
    seed: u64,
    runs: u64,
    reached: &mut Reached,
) -> Outcome<(u64, Option<Found>)> {
    let (next, end, first) = (AtomicU64::new(0), AtomicU64::new(runs), seed.wrapping_shl(32));
    let work = || {
        let mut reached = Reached::default();
        let seeds = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .take_while(|run| *run < end.load(Ordering::Relaxed));
        let failed = simulation
            .search(seeds.map(|run| first.wrapping_add(run)), &mut |records| reached.note(program, records))
            .err();
        failed.iter().for_each(|found| _ = end.fetch_min(found.seed.wrapping_sub(first) + 1, Ordering::Relaxed));
        reached.rules = belay_engine::take_fired();
        (reached, failed)
    };
    let results = std::thread::scope(|scope| {
        let count = std::thread::available_parallelism().map_or(1, usize::from);
        let workers: Vec<_> = (0..count)
            .map(|_| std::thread::Builder::new().stack_size(crate::STACK).spawn_scoped(scope, work))
            .collect::<Result<_, _>>()?;
        workers
            .into_iter()
            .map(|worker| worker.join().map_err(|_| Failure("this is a bug in Belay; please report it".into())))
            .collect::<Outcome<Vec<_>>>()
    })?;
    let (all, failed): (Vec<_>, Vec<_>) = results.into_iter().unzip();
    all.into_iter().for_each(|each| reached.merge(each));
    let earliest = failed.into_iter().flatten().min_by_key(|found| found.seed.wrapping_sub(first));
    Ok((end.into_inner(), earliest.map(|failed| simulation.shrink(*failed))))
}

fn problem(
    subject: &Subject,
    test: &Test,
    Found { lines, played: Played { records, failure } }: Found,
) -> Option<Problem> {
    let failure = failure?;
    let (mut teller, mut story) = (Story::new(Detail::Live), Vec::new());
    for record in &records {
        if story.is_empty() || matches!(record.event, Event::Round { .. }) {
            story.push(String::new());
        }
        story.last_mut()?.push_str(&teller.tell(&record.event));
    }
    // The round in which the model is being asked has little to tell, so the one before it is shown too.
    let story = story[story.len().saturating_sub(2).max(1).min(story.len())..].concat();
    let source = format!(
        "belay 1\ntest {} for {} {{\n{}\n}}\n",
        written::string(&format!("{} (the shortest run)", test.name)),
        written::name(&test.agent),
        lines.join("\n")
    );
    let shortest = belay_dsl::format(&source).unwrap_or(source).trim_start_matches("belay 1").trim_start().to_owned();
    Some(Problem {
        line: subject.place.and_then(|place| Some(place.lines.get(failure.line)?.line_column().0)),
        expected: test.lines.get(failure.line).map(|line| line.text.clone()),
        round: Some(failure.round),
        why: failure.why,
        story,
        shortest: (!lines.is_empty()).then_some(shortest),
    })
}
