//! `belay runs`, `show` and `replay`. They read a store, and touch no model, tool or policy.

use std::path::Path;

use belay_engine::Run;
use belay_ir::text;
use belay_runtime::Report;
use serde_json::{Value as Json, json};

use crate::args::{Format, Shared};
use crate::story::{Detail, Story, summary};
use crate::terminal::{self, BOLD, DIM, PLAIN, count, paint, table};
use crate::{Exit, Outcome, load};

pub(crate) fn runs(limit: usize, shared: &Shared) -> Outcome {
    let store = load::store_if_any(shared)?;
    let reports = store.as_ref().map_or(Ok(Vec::new()), |store| store.runs(limit))?;
    let line = |report: &Report| {
        let note = report.waiting.as_ref().map(summary::question).or(report.reason.clone());
        let note =
            note.unwrap_or_else(|| if report.output.is_null() { String::new() } else { report.output.to_string() });
        let (status, _) = summary::status(report.status);
        (
            PLAIN,
            [
                report.run.clone(),
                report.agent.clone(),
                status.to_lowercase(),
                report.usage.rounds.to_string(),
                text::clip(&note, 60),
            ],
        )
    };
    let header = (BOLD, ["RUN", "AGENT", "STATUS", "ROUNDS", ""].map(String::from));
    terminal::out(&match shared.format {
        Format::Json => terminal::json(&std::collections::BTreeMap::from([("runs", &reports)]))?,
        _ if reports.is_empty() => paint(
            PLAIN,
            format!(
                "No runs in {}\n",
                store.as_ref().map_or(shared.store.to_string_lossy(), |store| store.name().into())
            ),
        ),
        _ => table([header].into_iter().chain(reports.iter().map(line))),
    })?;
    Ok(Exit::Success)
}

pub(crate) fn show(run: &str, shared: &Shared) -> Outcome {
    let stored = load::existing_store(shared)?.load(run)?;
    let run = stored.fold()?;
    let report = run.report();
    if shared.format == Format::Json {
        let mut shown = serde_json::to_value(&report)?;
        let entry = |(fact, source, grounds): (belay_ir::FactRef, _, Vec<belay_ir::FactRef>)| {
            (
                fact.to_string(),
                json!({ "source": source, "rests_on": grounds.iter().map(ToString::to_string).collect::<Json>() }),
            )
        };
        shown["evidence"] = run.evidence().into_iter().map(entry).collect();
        shown["events"] = serde_json::to_value(&stored.records)?;
        terminal::out(&terminal::json(&shown)?)?;
    } else {
        let mut story = Story::new(Detail::Full);
        let told: String = stored.records.iter().map(|record| story.tell(&record.event)).collect();
        terminal::out(&format!("{told}\n{}\n{}", evidence(&run, &report), summary::summary(&report, shared)))?;
    }
    Ok(Exit::Success)
}

pub(crate) fn show_page(run: &str, file: &Path, shared: &Shared) -> Outcome {
    let stored = load::existing_store(shared)?.load(run)?;
    crate::save::page(file, &belay_server::console::file_of_run(&stored)?).map(|()| Exit::Success)
}

fn evidence(run: &Run, report: &Report) -> String {
    let line = |(fact, source, grounds): (belay_ir::FactRef, Option<String>, Vec<belay_ir::FactRef>)| {
        let (value, trust) = match (report.facts.get(&*fact.name), &fact.key) {
            (Some(entries), Some(key)) => {
                (&entries.value[&**key], entries.keys.get(&**key).map_or("", |trust| trust.name()))
            }
            (Some(entry), None) => (&entry.value, entry.trust.name()),
            (None, _) => (report.inputs.get(&*fact.name).unwrap_or(&Json::Null), "input"),
        };
        let source = source.map_or_else(|| "the user".into(), |call| text::clip(&call, 40));
        (PLAIN, [fact.to_string(), text::clip(&value.to_string(), 32), trust.into(), source, text::list(grounds, 6)])
    };
    let header = (DIM, ["fact", "value", "trust", "from", "rests on"].map(String::from));
    format!("{}\n{}", paint(BOLD, "Evidence"), table([header].into_iter().chain(run.evidence().into_iter().map(line))))
}

pub(crate) fn replay(run: &str, shared: &Shared) -> Outcome {
    let stored = load::existing_store(shared)?.load(run)?;
    let report = stored.fold()?.report();
    terminal::out(&if shared.format == Format::Json {
        terminal::json(&report)?
    } else {
        summary::summary(&report, shared)
    })?;
    let derived = serde_json::to_value(&report)?;
    // Only what was saved is compared, since a later release may report more.
    let saved = stored.report.iter().filter_map(Json::as_object).flatten();
    let mut differences = saved.filter(|(field, saved)| derived[field] != **saved).peekable();
    if differences.peek().is_some() {
        let brief = |value: &Json| text::clip(&value.to_string(), 300);
        for (field, saved) in differences {
            terminal::error(&format!(
                "the run reported `{field}` as {}, but its log gives {}",
                brief(saved),
                brief(&derived[field])
            ));
        }
        return Ok(Exit::Short);
    }
    if !shared.quiet {
        let verdict = if stored.report.is_some() {
            "the same state as the run reported"
        } else {
            "the run has not stopped, so there is no report to compare"
        };
        terminal::log(&paint(DIM, format!("Replayed {}: {verdict}\n", count(stored.records.len(), "event"))));
    }
    Ok(Exit::Success)
}
