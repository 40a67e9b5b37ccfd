//! `belay eval` runs cases and measures them. `belay stats` measures stored runs.

mod cases;
mod grade;
mod judge;
mod metrics;
mod report;

use std::collections::BTreeMap;

use belay_engine::Tally;
use belay_runtime::internal::{Filter, Origin, now};
use belay_runtime::{Agent, Config, Error, Report, Runtime, Status, Store};
use cases::{Bad, Case};
use futures_util::{StreamExt, stream};
use indicatif::{ProgressBar, ProgressStyle};
use judge::Judge;
use metrics::{Sums, has_succeeded};
use report::{Baseline, Evaluation, Failed, Trials};
use serde_json::json;

use crate::args::{Eval, Format, Shared, Stats};
use crate::terminal::{self, BOLD, count, paint};
use crate::{Exit, Failure, Outcome, load};

struct Bench<'a> {
    flags: &'a Eval,
    agent: Agent,
    config: Config,
    /// Without it each trial has a store of its own, so that none learns from another.
    store: Option<Store>,
    judge: Option<Judge>,
}

struct Trial {
    report: Report,
    tally: Tally,
    /// Why the run would not take a reply of the case.
    refusal: Option<String>,
    judged: Vec<(&'static str, f64)>,
}

pub(crate) fn eval(flags: &Eval, shared: &Shared) -> Outcome {
    let (agent, config) = load::agent(&flags.subject, None, flags.no_model, shared)?;
    let baseline = flags
        .baseline
        .as_deref()
        .map(|path| Baseline::read(path, &agent.parts().0.agent().name, flags.k))
        .transpose()?;
    let (cases, mut bad) = cases::read(&flags.cases, agent.parts().0.agent())?;
    let with_models = || {
        load::config(
            shared,
            &Origin {
                config: belay_runtime::internal::config_path(&config),
                folder: load::folder_of(&flags.subject.file)?,
                ..Origin::default()
            },
        )
    };
    let judge = flags.judge.as_ref().map(|profile| Judge::new(profile, with_models()?)).transpose()?;
    let bench = Bench { flags, agent, config, store: flags.keep.then(|| load::store(shared)).transpose()?, judge };
    let executor = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let trials = executor.block_on(async {
        tokio::select! {
            () = crate::signals::stop(false) => Ok(None),
            trials = bench.run_all(&cases, shared) => trials.map(Some),
        }
    });
    executor.shutdown_background();
    let Some(trials) = trials? else { return Ok(Exit::Stopped) };
    let (mut sums, mut graded) = (Sums::default(), Vec::new());
    for (case, trials) in cases.iter().zip(trials) {
        match trials {
            Ok(trials) => graded.push(bench.grade(case, &trials, &mut sums)),
            Err(error) => bad.push(Bad { line: case.line, error }),
        }
    }
    bad.sort_by_key(|each| each.line);
    bad.iter().for_each(|Bad { line, error }| terminal::error(&format!("{}:{line}: {error}", flags.cases.display())));
    let metrics = sums.finish();
    let evaluation = Evaluation {
        belay_eval: report::VERSION,
        agent: bench.agent.parts().0.agent().name.to_string(),
        k: flags.k,
        judged_by: flags.judge.clone(),
        regressions: baseline.iter().flat_map(|baseline| baseline.regressions(&metrics, flags.tolerance)).collect(),
        metrics,
        cases: graded,
        bad,
    };
    let json = terminal::json(&evaluation)?;
    terminal::out(&if shared.format == Format::Json {
        json.clone()
    } else {
        evaluation.for_a_person(baseline.as_ref())
    })?;
    let has_held = match baseline {
        Some(_) => evaluation.regressions.is_empty(),
        None => evaluation.cases.iter().all(|case| case.failures.is_empty()),
    };
    let has_passed = has_held && evaluation.bad.is_empty();
    // Otherwise the next try would pass against the worse figures.
    let baseline = flags.baseline.as_ref().and_then(|path| path.canonicalize().ok());
    match &flags.save {
        Some(path) if !has_passed && baseline.is_some() && baseline == path.canonicalize().ok() => {
            terminal::error(&format!("{} is kept as it was; to replace it, leave out --baseline", path.display()));
        }
        path => path.iter().try_for_each(|path| crate::save::replace(path, json.as_bytes()))?,
    }
    Ok(if has_passed { Exit::Success } else { Exit::Short })
}

impl Bench<'_> {
    /// For each case its trials, or why it cannot start.
    async fn run_all(&self, cases: &[Case], shared: &Shared) -> Outcome<Vec<Result<Vec<Trial>, String>>> {
        let total = (cases.len() * usize::from(self.flags.k)) as u64;
        let progress = if shared.quiet { ProgressBar::hidden() } else { ProgressBar::new(total) };
        progress.set_style(ProgressStyle::with_template("{wide_bar} {pos}/{len} trials, {elapsed}")?);
        progress.enable_steady_tick(std::time::Duration::from_millis(250));
        let each = cases.iter().enumerate().flat_map(|case| std::iter::repeat_n(case, self.flags.k.into()));
        let trials = stream::iter(each).map(|(position, case)| async move { (position, self.run_one(case).await) });
        let (mut trials, mut all) =
            (trials.buffer_unordered(self.flags.jobs.into()), Vec::from_iter(cases.iter().map(|_| Ok(Vec::new()))));
        while let Some((position, trial)) = trials.next().await {
            match (trial, &mut all[position]) {
                (Ok(trial), Ok(earlier)) => earlier.push(trial),
                (Ok(_), Err(_)) => {}
                (Err(Error::Input(problem)), case) => *case = Err(problem),
                (Err(error), _) => return Err(Failure::from(error)),
            }
            progress.inc(1);
        }
        progress.finish_and_clear();
        Ok(all)
    }

    async fn run_one(&self, case: &Case) -> Result<Trial, Error> {
        let runtime = Runtime::new(self.config.clone(), self.store.clone().map_or_else(Store::in_memory, Ok)?);
        let (defaults, mut request) = (self.flags.subject.request().into_start(), belay_runtime::Request::new());
        // What a case gives comes before what the flags do.
        let ([inputs, facts], merged) =
            (case.given(), |all: Vec<_>, own| BTreeMap::from_iter(all.into_iter().chain(own)));
        request = merged(defaults.inputs, inputs)
            .into_iter()
            .fold(request, |request, (name, value): (String, _)| request.input(name, value));
        request =
            merged(defaults.facts, facts).into_iter().fold(request, |request, (name, value)| request.fact(name, value));
        request = case.message.iter().fold(request, |request, message| request.message(message));
        request =
            case.principal.clone().or(defaults.principal).into_iter().fold(request, belay_runtime::Request::principal);
        let (mut report, mut refusal) = (runtime.run(&self.agent, request).await?, None);
        for (number, reply) in (1..).zip(case.replies()) {
            match runtime.resume(&report.run, reply).await {
                Ok(next) => report = next,
                Err(Error::Input(problem)) => {
                    refusal =
                        Some(format!("it did not take reply {number}: {}", report.reason.as_ref().unwrap_or(&problem)));
                    break;
                }
                Err(error) => return Err(error),
            }
        }
        let stored = runtime.store().load(&report.run)?;
        let run = stored.fold()?;
        let judged = if let Some(judge) = &self.judge { judge.score(&run).await? } else { Vec::new() };
        Ok(Trial { report, tally: run.tally(&stored.records), refusal, judged })
    }

    fn grade(&self, case: &Case, trials: &[Trial], sums: &mut Sums) -> Trials {
        let mut failures = Vec::new();
        for Trial { report, tally, refusal, judged } in trials {
            let why = refusal.clone().or(grade::grade(&case.expect, report, tally, sums));
            sums.add_run(report, tally);
            sums.count("task_success", why.is_none());
            judged.iter().for_each(|(name, score)| sums.add(name, *score, 1.0));
            failures.extend(why.map(|why| Failed { run: self.flags.keep.then(|| report.run.clone()), why }));
        }
        sums.count("pass_k", failures.is_empty());
        Trials { name: case.name(), line: case.line, passed: trials.len() - failures.len(), failures }
    }
}

pub(crate) fn stats(flags: &Stats, shared: &Shared) -> Outcome {
    let (store, now, mut sums, mut statuses) =
        (load::existing_store(shared)?, now(), Sums::default(), BTreeMap::<String, usize>::new());
    for head in store.each(Filter { agent: flags.agent.clone(), ..Filter::default() }) {
        let head = head?;
        if flags.since.is_some_and(|since| now.since(head.started) > since) {
            break;
        }
        let stored = store.load(&head.id)?;
        let run = stored.fold()?;
        let report = run.report();
        *statuses.entry(report.status.name().into()).or_default() += 1;
        // One that is still under way has neither succeeded nor failed.
        if has_succeeded(&report) || matches!(report.status, Status::Failed | Status::Interrupted) {
            sums.count("task_success", has_succeeded(&report));
            sums.add_run(&report, &run.tally(&stored.records));
        }
    }
    let (metrics, runs) = (sums.finish(), statuses.values().sum::<usize>());
    let by_status: String = statuses.iter().map(|(status, count)| format!(", {count} {status}")).collect();
    terminal::out(&match shared.format {
        Format::Json => terminal::json(&json!({ "runs": runs, "statuses": statuses, "metrics": metrics }))?,
        _ => format!("{}{by_status}\n{}", paint(BOLD, count(runs, "run")), report::metrics_table(&metrics, None, &[])),
    })?;
    Ok(Exit::Success)
}
