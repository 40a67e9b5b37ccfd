//! `belay eval` and `belay stats`.

use std::time::Duration;

use belay::eval::{EvalOptions, Evaluation, Metric, Metrics};
use belay_ir::text;
use indicatif::{ProgressBar, ProgressStyle};

use crate::args::{Eval, Format, Shared, Stats};
use crate::terminal::{self, BAD, BOLD, GOOD, PLAIN, Table, count, paint, row, show_errors};
use crate::{Exit, Outcome, load, until_stopped};

pub(crate) fn eval(flags: &Eval, shared: &Shared) -> Outcome {
    let mut project = load::project_at(&flags.subject.file, shared)?;
    if flags.no_model {
        project = project.without_models();
    }
    let options = EvalOptions {
        agent: flags.subject.agent.clone(),
        defaults: flags.subject.request(),
        trials: flags.k,
        jobs: flags.jobs,
        judge: flags.judge.clone(),
        store: if flags.keep { Some(load::store(shared)?) } else { None },
        baseline: flags.baseline.clone(),
        tolerance: flags.tolerance,
    };
    let bar = if shared.quiet { ProgressBar::hidden() } else { ProgressBar::no_length() };
    bar.set_style(ProgressStyle::with_template("{wide_bar} {pos}/{len} trials, {elapsed}")?);
    let mut progress = |ended: usize, total: usize| {
        if ended == 0 {
            bar.set_length(total as u64);
            bar.enable_steady_tick(Duration::from_millis(250));
        }
        bar.set_position(ended as u64);
    };
    let evaluation = until_stopped(false, project.evaluate_with_progress(&flags.cases, &options, &mut progress))?;
    bar.finish_and_clear();
    let Some(evaluation) = evaluation.transpose().map_err(show_errors)? else { return Ok(Exit::Stopped) };

    for case in &evaluation.bad {
        terminal::error(&format!("{}:{}: {}", flags.cases.display(), case.line, case.error));
    }
    match shared.format {
        Format::Json => terminal::out_json(&evaluation)?,
        _ => terminal::out(&for_a_person(&evaluation))?,
    }
    if let Some(file) = &flags.save {
        match evaluation.save(file) {
            Err(kept @ belay::Error::Baseline { .. }) => terminal::error(&kept.to_string()),
            saved => saved?,
        }
    }
    Ok(Exit::unless(!evaluation.passed()))
}

pub(crate) fn stats(flags: &Stats, shared: &Shared) -> Outcome {
    let stats = belay::eval::stats(&load::existing_store(shared)?, flags.agent.as_deref(), flags.since)?;
    if shared.format == Format::Json {
        terminal::out_json(&stats)?;
        return Ok(Exit::Success);
    }
    let mut title = paint(BOLD, count(stats.runs, "run"));
    for (status, runs) in &stats.statuses {
        title += &format!(", {runs} {status}");
    }
    terminal::out(&format!("{title}\n{}", table(&stats.metrics, None, &[])))?;
    Ok(Exit::Success)
}

fn for_a_person(evaluation: &Evaluation) -> String {
    let Evaluation { agent, trials, metrics, cases, regressions, baseline, .. } = evaluation;
    let mut shown = paint(BOLD, format!("{agent}: {}, {} each", count(cases.len(), "case"), count(trials, "trial")));
    shown.push('\n');
    for case in cases {
        let Some(failure) = case.failures.first() else { continue };
        let mut said = format!("{}: {}", case.name, text::clip(&failure.why, 200));
        if let Some(run) = &failure.run {
            said += &format!(" ({run})");
        }
        shown += &row(BAD, &format!("{} of {trials}", case.passed), said);
    }
    shown.push('\n');
    shown += &table(metrics, baseline.as_ref().map(|baseline| &baseline.metrics), regressions);
    if baseline.is_some() {
        shown += &match regressions.len() {
            0 => paint(GOOD, "No worse than the baseline\n"),
            worse => paint(BAD, format!("Worse than the baseline in {}\n", count(worse, "metric"))),
        };
    }
    shown
}

/// A metric that nothing counted towards, now or before, is left out.
fn table(metrics: &Metrics, baseline: Option<&Metrics>, regressions: &[Metric]) -> String {
    let mut table = Table::default();
    for &metric in Metric::ALL {
        let now = value(metrics, metric);
        let before = baseline.and_then(|baseline| value(baseline, metric));
        let (style, comparison) = match before {
            None if now.is_none() => continue,
            None => (PLAIN, String::new()),
            Some(before) if regressions.contains(&metric) => (BAD, format!("was {before}, and is worse")),
            Some(before) => (PLAIN, format!("was {before}")),
        };
        table.push(style, &[metric.label(), now.as_deref().unwrap_or("none"), &comparison]);
    }
    table.render()
}

fn value(metrics: &Metrics, metric: Metric) -> Option<String> {
    Some(match metrics.get(metric)? {
        rate if metric.is_rate() => format!("{:.1}%", rate * 100.0),
        small if small > 0.0 && small < 0.1 => format!("{small:.4}"),
        amount => format!("{amount:.1}"),
    })
}
