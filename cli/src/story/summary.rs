//! How a run stands, and what a person can do next.

use anstyle::Style;
use belay_engine::report::call_title;
use belay_ir::{Value, text};
use belay_runtime::{Report, Status, WaitKind, Waiting};

use crate::args::Shared;
use crate::terminal::{BAD, BOLD, DIM, GOOD, NOTED, PLAIN, WARY, count, paint, row};

pub(crate) fn status(status: Status) -> (&'static str, Style) {
    match status {
        Status::Finished => ("Finished", GOOD),
        Status::Waiting => ("Waiting", WARY),
        Status::Interrupted => ("Interrupted", WARY),
        Status::Failed => ("Failed", BAD),
        _ => ("Running", PLAIN),
    }
}

pub(crate) fn summary(report: &Report, shared: &Shared) -> String {
    let ((word, style), usage) = (status(report.status), &report.usage);
    let mut spent = vec![
        count(usage.rounds, "round"),
        count(usage.action_calls, "action call"),
        count(usage.model_calls, "model call"),
    ];
    spent.extend(
        [(usage.tokens, "token"), (usage.replans, "replan")]
            .iter()
            .filter(|(used, _)| *used > 0)
            .map(|(used, noun)| count(used, noun)),
    );
    spent.extend((usage.cost > 0.0).then(|| format!("cost {:.4}", usage.cost)));
    let mut lines = vec![format!(
        "{} {}\n",
        paint(style.bold(), word),
        paint(DIM, format!("{} · {}", report.run, spent.join(", ")))
    )];
    lines.extend(report.reason.iter().map(|reason| row(style, "reason", reason)));
    for (truth, style, label) in [(Some(true), GOOD, "met"), (Some(false), BAD, "not met"), (None, DIM, "not known")] {
        let names: Vec<&str> =
            report.criteria.iter().filter(|(_, held)| **held == truth).map(|(name, _)| name.as_str()).collect();
        lines.extend((!names.is_empty()).then(|| row(style, label, names.join(", "))));
    }
    if report.status == Status::Finished {
        lines.extend((!report.soft_misses.is_empty()).then(|| row(WARY, "soft misses", report.soft_misses.join(", "))));
        lines.push(row(BOLD, "output", Value::from_json(&report.output)));
    } else if !report.missing.is_empty() {
        lines.push(row(PLAIN, "missing", text::list(&report.missing, 12)));
    }
    lines.extend(
        report.constraints.iter().map(|(name, requirement)| row(NOTED, "constraint", format!("{name}: {requirement}"))),
    );
    lines.extend(report.standing.iter().map(|write| row(BAD, "stands", write)));
    lines.extend(report.reply.iter().filter(|_| report.waiting.is_none()).map(|reply| row(BOLD, "reply", reply)));
    lines.extend(report.waiting.iter().map(|waiting| row(BOLD, "asks", question(waiting))));
    lines.extend(next_step(report).map(|flags| row(NOTED, "go on with", resume_command(&report.run, shared) + &flags)));
    lines.concat()
}

/// An approver sees every argument in full, since that is what they allow.
pub(crate) fn question(waiting: &Waiting) -> String {
    match (waiting.kind, &waiting.action) {
        (WaitKind::Approval, Some(action)) => {
            let args = Value::from_json(&waiting.args);
            let brief = call_title(action, &args);
            let is_cut = brief.contains('…') || args.as_map().is_none_or(|args| args.len() > 8);
            format!("{}\n{}", if is_cut { format!("{action} {args}") } else { brief }, waiting.prompt)
        }
        (WaitKind::Message, _) if waiting.prompt.is_empty() => "Say something to begin.".into(),
        _ => waiting.prompt.clone(),
    }
}

fn next_step(report: &Report) -> Option<String> {
    Some(match (report.status, &report.waiting) {
        (_, Some(waiting)) => match waiting.kind {
            WaitKind::Approval => " --approve  (or --reject)".into(),
            WaitKind::Outcome => " --outcome done  (or not-done)".into(),
            WaitKind::Message => " --message TEXT".into(),
            _ => {
                format!(" --answer VALUE{}", waiting.expects.as_ref().map(|ty| format!("  ({ty})")).unwrap_or_default())
            }
        },
        (Status::Interrupted, _) => "  (add what is missing with --message or --correct)".into(),
        (Status::Running, _) => String::new(),
        _ => return None,
    })
}

/// Safe to paste into a POSIX shell.
pub(crate) fn resume_command(run: &str, shared: &Shared) -> String {
    match shared.store.to_string_lossy() {
        store if store == ".belay/runs.db" => format!("belay resume {run}"),
        // A URL may hold a password.
        store if store.starts_with("postgres") && store.contains("://") => {
            format!("belay resume {run} --store \"$BELAY_STORE\"")
        }
        store => format!("belay resume {run} --store {}", shell_word(&store)),
    }
}

/// Quoted, if a shell would read it as anything but itself.
pub(crate) fn shell_word(word: &str) -> String {
    match word.chars().all(|c| c.is_alphanumeric() || "/._-:".contains(c)) {
        true => word.into(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}
