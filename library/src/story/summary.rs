//! How a run stands.

use belay_engine::Run;
use belay_engine::report::call_title;
use belay_ir::{FactRef, Value, text};
use serde_json::Value as Json;

use crate::style::{BAD, BOLD, DIM, GOOD, NOTED, PLAIN, Table, WARY, count, paint, row};
use crate::{Report, Status, Usage, WaitKind, Waiting};

pub fn status_word(status: Status) -> &'static str {
    match status {
        Status::Finished => "Finished",
        Status::Waiting => "Waiting",
        Status::Interrupted => "Interrupted",
        Status::Failed => "Failed",
        _ => "Running",
    }
}

/// Its status, what it spent, which criteria hold, and its output or what it waits for.
pub fn summary(report: &Report) -> String {
    let style = match report.status {
        Status::Finished => GOOD,
        Status::Waiting | Status::Interrupted => WARY,
        Status::Failed => BAD,
        _ => PLAIN,
    };
    let status = paint(style.bold(), status_word(report.status));
    let mut lines = format!("{status} {}\n", paint(DIM, format!("{} · {}", report.run, spent(&report.usage))));
    if let Some(reason) = &report.reason {
        lines += &row(style, "reason", reason);
    }
    lines += &criteria(report);
    lines.extend(report.question.iter().map(super::research::standing));
    if report.status == Status::Finished {
        if !report.soft_misses.is_empty() {
            lines += &row(WARY, "soft misses", report.soft_misses.join(", "));
        }
        let is_answer =
            report.question.is_some() && report.facts.get("answer").is_some_and(|fact| fact.value == report.output);
        lines += &match report.output["text"].as_str().filter(|_| is_answer) {
            Some(text) => row(BOLD, "answer", text),
            None => row(BOLD, "output", Value::from_tagged_json(&report.output)),
        };
    } else if !report.missing.is_empty() {
        lines += &row(PLAIN, "missing", text::list(&report.missing, 12));
    }
    for (name, requirement) in &report.constraints {
        lines += &row(NOTED, "constraint", format!("{name}: {requirement}"));
    }
    for write in &report.standing {
        lines += &row(BAD, "stands", write);
    }
    for write in &report.unknown {
        lines += &row(WARY, "unknown", format!("{write} may have happened"));
    }
    // Any other wait has the reply as its prompt, or has outdated it.
    if let Some(reply) = &report.reply
        && !report.is_reply_outdated
        && report.waiting.as_ref().is_none_or(|waiting| waiting.kind == WaitKind::Approval)
    {
        lines += &row(BOLD, "reply", reply);
    }
    lines.extend(report.waiting.iter().map(|waiting| row(BOLD, "asks", question(waiting))));
    for other in report.approvals.iter().filter(|other| report.waiting.as_ref() != Some(other)) {
        lines += &row(BOLD, "also asks", format!("{}\n{}", other.id, question(other)));
    }
    lines
}

fn spent(usage: &Usage) -> String {
    let mut parts = vec![
        count(usage.rounds, "round"),
        count(usage.action_calls, "action call"),
        count(usage.model_calls, "model call"),
    ];
    if usage.tokens > 0 {
        parts.push(count(usage.tokens, "token"));
    }
    if usage.replans > 0 {
        parts.push(count(usage.replans, "replan"));
    }
    if usage.cost > 0.0 {
        parts.push(format!("cost {:.4}", usage.cost));
    }
    parts.join(", ")
}

fn criteria(report: &Report) -> String {
    let mut lines = String::new();
    for (truth, style, label) in [(Some(true), GOOD, "met"), (Some(false), BAD, "not met"), (None, DIM, "not known")] {
        let names: Vec<&str> =
            report.criteria.iter().filter(|(_, held)| **held == truth).map(|(name, _)| name.as_str()).collect();
        if !names.is_empty() {
            lines += &row(style, label, names.join(", "));
        }
    }
    lines
}

/// What a person is asked, as plain text. An approver sees every argument in full, since that is what they allow.
pub fn question(waiting: &Waiting) -> String {
    match (waiting.kind, &waiting.action) {
        (WaitKind::Approval, Some(action)) => {
            let args = Value::from_tagged_json(&waiting.args);
            let brief = call_title(action, &args);
            let is_cut = brief.contains('…') || args.as_map().is_none_or(|args| args.len() > 8);
            let call = if is_cut { format!("{action} {args}") } else { brief };
            let mut lines = vec![call, waiting.prompt.clone()];
            lines.extend(waiting.needs.iter().map(|need| format!("It needs {} of `{}`.", need.people, need.role)));
            if !waiting.approved_by.is_empty() {
                let names = waiting.approved_by.iter().map(|by| if by.is_empty() { "one person" } else { by });
                lines.push(format!("Approved so far by {}.", text::list(names, 8)));
            }
            lines.join("\n")
        }
        (WaitKind::Message, _) if waiting.prompt.is_empty() => "Say something to begin.".into(),
        _ => waiting.prompt.clone(),
    }
}

/// A table of the run's facts: where each came from, and what it rests on.
#[doc(hidden)]
pub fn evidence(run: &Run) -> String {
    let report = run.report();
    let mut table = Table::with_header(DIM, &["fact", "value", "trust", "from", "rests on"]);
    for (fact, source, grounds) in run.evidence() {
        let (value, trust) = value_and_trust(&report, &fact);
        let value = text::clip(&Value::from_tagged_json(value).to_string(), 32);
        let source = text::clip(source.as_deref().unwrap_or("the user"), 40);
        table.push(PLAIN, &[&fact.to_string(), &value, trust, &source, &text::list(grounds, 6)]);
    }
    format!("{}\n{}", paint(BOLD, "Evidence"), table.render())
}

fn value_and_trust<'a>(report: &'a Report, fact: &FactRef) -> (&'a Json, &'static str) {
    match (report.facts.get(&*fact.name), &fact.key) {
        (Some(entries), Some(key)) => {
            (&entries.value[&**key], entries.keys.get(&**key).map_or("", |trust| trust.name()))
        }
        (Some(entry), None) => (&entry.value, entry.trust.name()),
        (None, _) => (report.inputs.get(&*fact.name).unwrap_or(&Json::Null), "input"),
    }
}
