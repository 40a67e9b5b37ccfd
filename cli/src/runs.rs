//! `belay runs`, `show` and `replay`. They read a store, and touch no model, tool or policy.

use std::collections::BTreeMap;
use std::path::Path;

use belay::Report;
use belay::runs::{Difference, Listed};
use belay::story::{self, Detail, Story};
use belay_engine::log::Record;
use belay_engine::{Audience, EventFeed};
use belay_ir::{Value, text};
use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::args::{Format, Prune, Shared};
use crate::run::summary;
use crate::terminal::{self, BOLD, DIM, PLAIN, Table, count, paint};
use crate::{Exit, Outcome, load};

pub(crate) fn list(limit: usize, shared: &Shared) -> Outcome {
    let (name, runs) = match load::store_if_any(shared)? {
        Some(store) => (store.name().to_owned(), belay::runs::list(&store, limit)?),
        None => (shared.store.display().to_string(), Vec::new()),
    };
    if shared.format == Format::Json {
        terminal::out_json(&BTreeMap::from([("runs", &runs)]))?;
    } else if runs.is_empty() {
        terminal::out(&paint(PLAIN, format!("No runs in {name}\n")))?;
    } else {
        let mut table = Table::with_header(BOLD, &["RUN", "AGENT", "STATUS", "ROUNDS", ""]);
        for Listed { report, stalled, .. } in &runs {
            let status = if *stalled { "stalled".into() } else { story::status_word(report.status).to_lowercase() };
            let rounds = report.usage.rounds.to_string();
            table.push(PLAIN, &[&report.run, &report.agent, &status, &rounds, &text::clip(&note(report), 60)]);
        }
        terminal::out(&table.render())?;
    }
    Ok(Exit::Success)
}

/// What it waits for, why it stopped, or what it came to.
fn note(report: &Report) -> String {
    match (&report.waiting, &report.reason) {
        (Some(waiting), _) => story::question(waiting),
        (None, Some(reason)) => reason.clone(),
        (None, None) if report.output.is_null() => String::new(),
        (None, None) => Value::from_tagged_json(&report.output).to_string(),
    }
}

#[derive(Serialize)]
struct Shown<'a> {
    #[serde(flatten)]
    report: Report,
    evidence: BTreeMap<String, Json>,
    events: &'a [Record],
}

pub(crate) fn show(run: &str, shared: &Shared) -> Outcome {
    let stored = load::existing_store(shared)?.load(run)?;
    let run = stored.fold()?;
    if shared.format == Format::Json {
        let mut evidence = BTreeMap::new();
        for (fact, source, grounds) in run.evidence() {
            let rests_on: Json = grounds.iter().map(ToString::to_string).collect();
            evidence.insert(fact.to_string(), json!({ "source": source, "rests_on": rests_on }));
        }
        let mut feed = EventFeed::new(stored.catalog.clone(), Audience::Admin);
        let events: Vec<Record> = stored.records.iter().map(|record| feed.render(record)).collect();
        terminal::out_json(&Shown { report: run.report(), evidence, events: &events })?;
    } else {
        let mut story = Story::new(Detail::Full);
        let told: String = stored.records.iter().map(|record| story.tell(&record.event)).collect();
        terminal::out(&format!("{told}\n{}\n{}", story::evidence(&run), summary(&run.report(), shared)))?;
    }
    Ok(Exit::Success)
}

pub(crate) fn show_page(run: &str, file: &Path, shared: &Shared) -> Outcome {
    let stored = load::existing_store(shared)?.load(run)?;
    terminal::save_page(file, &belay_server::console::file_of_run(&stored)?)?;
    Ok(Exit::Success)
}

pub(crate) fn replay(run: &str, shared: &Shared) -> Outcome {
    let replay = belay::runs::replay(&load::existing_store(shared)?, run)?;
    match shared.format {
        Format::Json => terminal::out_json(&replay.report)?,
        _ => terminal::out(&summary(&replay.report, shared))?,
    }
    let verdict = match replay.differences.as_deref() {
        None => "the run has not stopped, so there is no report to compare",
        Some([]) => "the same state as the run reported",
        Some(differences) => {
            for Difference { field, reported, replayed, .. } in differences {
                let reported = text::clip(&reported.to_string(), 300);
                let replayed = text::clip(&replayed.to_string(), 300);
                terminal::error(&format!("the run reported `{field}` as {reported}, but its log gives {replayed}"));
            }
            return Ok(Exit::Short);
        }
    };
    if !shared.quiet {
        terminal::log(&paint(DIM, format!("Replayed {}: {verdict}\n", count(replay.events, "event"))));
    }
    Ok(Exit::Success)
}

/// With no runs named, all are exported.
pub(crate) fn export(runs: &[String], shared: &Shared) -> Outcome {
    let store = load::existing_store(shared)?;
    let write = |run: &str| terminal::out(&(terminal::escape_controls(&belay::runs::export(&store, run)?) + "\n"));
    for run in runs {
        write(run)?;
    }
    if runs.is_empty() {
        for run in belay::runs::ids(&store) {
            write(&run?)?;
        }
    }
    Ok(Exit::Success)
}

pub(crate) fn prune(flags: &Prune, shared: &Shared) -> Outcome {
    let Prune { older_than, interrupted, dry_run } = *flags;
    let prune = belay::runs::Prune { older_than, interrupted_too: interrupted, dry_run };
    let removed = belay::runs::prune(&load::existing_store(shared)?, &prune)?;
    let verb = if dry_run { "Would remove" } else { "Removed" };
    match shared.format {
        Format::Json => terminal::out_json(&json!({ "removed": removed, "dry_run": dry_run }))?,
        _ => terminal::out(&format!("{verb} {}\n", count(removed.len(), "run")))?,
    }
    Ok(Exit::Success)
}
