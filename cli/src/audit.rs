//! `belay audit`: a line for each verdict as it is reached, and a table by rule at the end.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{IsTerminal, Read};
use std::path::Path;

use belay::audit::{AuditOptions, AuditSummary, Audited, AuditedCall};
use belay::{Ruling, Verdict};
use belay_ir::sources::Unreadable;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::args::{Audit, Format, Shared};
use crate::terminal::{self, BAD, BOLD, DIM, GOOD, PLAIN, Table, WARY, count, paint, row, show_errors};
use crate::{Exit, Failure, Outcome, load};

/// A page lists no more calls than this, so that memory stays flat.
const MOST_ON_A_PAGE: usize = 5000;

pub(crate) fn audit(flags: &Audit, shared: &Shared) -> Outcome {
    let options = AuditOptions {
        agent: flags.subject.agent.clone(),
        policies: flags.policy.clone(),
        against: flags.against.clone(),
        request: flags.subject.request(),
        now: flags.now,
    };
    let auditor = load::project_at(&flags.subject.file, shared)?.auditor(options).map_err(show_errors)?;
    let bar = if shared.quiet || flags.log.is_none() { ProgressBar::hidden() } else { ProgressBar::no_length() };
    let store;
    let (name, mut audit) = match &flags.log {
        Some(path) => (path.display().to_string(), auditor.log(open(path, &bar)?)),
        None => {
            store = load::existing_store(shared)?;
            (format!("the store {}", store.name()), auditor.runs(&store)?)
        }
    };
    let mut listing = Listing { flags, format: shared.format, page: Vec::new() };
    for audited in &mut audit {
        match audited? {
            Audited::Conversation(calls) => {
                let lines = listing.add(&calls)?;
                if std::io::stdout().is_terminal() && !lines.is_empty() {
                    bar.suspend(|| terminal::out(&lines))?;
                } else {
                    terminal::out(&lines)?;
                }
            }
            Audited::Unread(unread) => bar.suspend(|| terminal::error(&format!("{name}:{unread}"))),
        }
    }
    bar.finish_and_clear();
    let summary = audit.finish()?;
    if summary.unread == 0 && !summary.is_complete() {
        return Err(Failure(match summary.conversations {
            0 => format!("{name} holds no conversation; check the path"),
            some => format!(
                "{name} holds {} but no tool call, so nothing was audited; check that calls are logged",
                count(some, "conversation")
            ),
        }));
    }

    for warning in warnings(&summary) {
        terminal::warn(&warning);
    }
    if let Some(file) = &flags.html {
        terminal::save_page(file, &page(auditor.agent(), &summary, &listing.page))?;
    }
    if shared.format == Format::Human && flags.html.is_none() {
        terminal::out(&totals(&summary))?;
    } else if !shared.quiet {
        terminal::log(&totals(&summary));
    }
    Ok(if summary.is_complete() { Exit::unless(summary.has_findings()) } else { Exit::CouldNotStart })
}

fn open(path: &Path, bar: &ProgressBar) -> Outcome<Box<dyn Read>> {
    if path == Path::new("-") {
        return Ok(Box::new(std::io::stdin()));
    }
    let file = std::fs::File::open(path).map_err(|error| Unreadable::io(path, &error))?;
    bar.set_style(ProgressStyle::with_template("Auditing {wide_bar} {bytes}/{total_bytes}")?);
    bar.set_length(file.metadata()?.len());
    Ok(Box::new(bar.wrap_read(file)))
}

/// The calls, one by one. In a comparison, only those that are judged differently.
struct Listing<'a> {
    flags: &'a Audit,
    format: Format,
    /// With `--html`, the calls that some rule spoke of. No line is printed then.
    page: Vec<Json>,
}

#[derive(Serialize)]
struct Line<'a> {
    conversation: &'a str,
    message: usize,
    call: usize,
    action: &'a str,
    #[serde(flatten)]
    said: Said<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    against: Option<Said<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    findings: Option<&'a Verdict>,
}

#[derive(Serialize)]
struct Said<'a> {
    verdict: &'static str,
    rules: BTreeSet<&'a str>,
}

impl<'a> Said<'a> {
    fn by(verdict: &'a Verdict) -> Self {
        Self { verdict: verdict.ruling().name(), rules: verdict.rules() }
    }
}

impl Listing<'_> {
    /// Gives the lines to print.
    fn add(&mut self, calls: &[AuditedCall]) -> Outcome<String> {
        let mut lines = String::new();
        for call in calls.iter().filter(|call| call.against.is_none() || call.differs()) {
            if self.flags.html.is_some() {
                self.add_to_page(call);
            } else if self.format == Format::Json {
                lines += &terminal::json(&Line {
                    conversation: &call.conversation,
                    message: call.message,
                    call: call.call,
                    action: &call.action,
                    said: Said::by(&call.verdict),
                    against: call.against.as_ref().map(Said::by),
                    findings: self.flags.explain.then_some(&call.verdict),
                })?;
            } else {
                lines += &describe(call);
            }
        }
        Ok(lines)
    }

    fn add_to_page(&mut self, call: &AuditedCall) {
        let is_noted = call.against.is_some() || call.verdict != Verdict::default();
        if is_noted && self.page.len() <= MOST_ON_A_PAGE {
            self.page.push(json!({
                "conversation": call.conversation,
                "message": call.message,
                "action": call.action,
                "args": call.arguments.as_ref().map_or(Some(json!({})), |arguments| arguments.to_json().ok()),
                "verdict": call.verdict,
                "against": call.against,
            }));
        }
    }
}

/// A call that is simply allowed takes no line.
fn describe(call: &AuditedCall) -> String {
    let ruling = call.verdict.ruling().name();
    let mut said = grounds(ruling, &call.verdict);
    for finding in &call.verdict.warn {
        said += &row(WARY, "warn", finding);
    }
    if let Some(other) = &call.against {
        said += &row(BOLD, "becomes", format!("{}, from {ruling}", other.ruling().name()));
        said += &grounds("by", other);
    }
    if said.is_empty() {
        return said;
    }
    let one_line = |words: &str| belay_ir::text::clip(words, 200).replace('\n', " ");
    let place = format!("{} message {}", call.conversation, call.message);
    format!("{} {}\n{said}", paint(BOLD, one_line(&call.action)), paint(DIM, one_line(&place)))
}

fn grounds(label: &str, verdict: &Verdict) -> String {
    let style = if verdict.ruling() == Ruling::Deny { BAD } else { WARY };
    verdict.grounds().iter().map(|finding| row(style, label, finding)).collect()
}

fn warnings(summary: &AuditSummary) -> Vec<String> {
    let mut warnings = Vec::new();
    for (action, results) in &summary.unusable_results {
        warnings.push(format!(
            "{} of `{action}` gave no facts, which can change later verdicts; the first is at {}",
            count(results.count, "result"),
            results.first
        ));
    }
    warnings
}

fn page(agent: &str, summary: &AuditSummary, calls: &[Json]) -> String {
    let mut rulings = BTreeMap::from([("allow", summary.allowed), ("deny", summary.denied), ("ask", summary.asked)]);
    rulings.retain(|_, calls| *calls > 0);
    let mut rules = Vec::new();
    for ((rule, does), hits) in &summary.rules {
        rules.push(json!({ "rule": rule, "does": does, "calls": hits.calls, "conversations": hits.conversations }));
    }
    belay_server::console::file(&json!({ "audit": {
        "agent": agent,
        "conversations": summary.conversations,
        "unreadable": summary.unread,
        "rulings": rulings,
        "rules": rules,
        "warnings": warnings(summary),
        "calls": calls[..calls.len().min(MOST_ON_A_PAGE)],
        "is_cut": calls.len() > MOST_ON_A_PAGE,
    } }))
}

fn totals(summary: &AuditSummary) -> String {
    let mut found = format!("{} allowed, {} denied, {} to ask about", summary.allowed, summary.denied, summary.asked);
    if summary.other_denials > 0 {
        found += &format!("; {} at other stages", count(summary.other_denials, "denial"));
    }
    if let Some(differences) = summary.differences {
        found += &format!("; the other policies differ on {differences}");
    }
    if summary.unread > 0 {
        found += &format!("; {} could not be read", count(summary.unread, "part"));
    }
    let found = paint(if summary.passed() { GOOD } else { BAD }, found);
    let (calls, conversations) = (count(summary.calls(), "call"), count(summary.conversations, "conversation"));
    format!("{}{calls} in {conversations}: {found}\n", by_rule(summary))
}

fn by_rule(summary: &AuditSummary) -> String {
    if summary.rules.is_empty() {
        return String::new();
    }
    let mut rules: Vec<_> = summary.rules.iter().collect();
    rules.sort_by_key(|(_, hits)| std::cmp::Reverse(hits.calls));
    let mut table = Table::with_header(BOLD, &["RULE", "VERDICT", "CALLS", "CONVERSATIONS"]);
    for ((rule, does), hits) in rules {
        table.push(PLAIN, &[rule, does, &format!("{:>5}", hits.calls), &format!("{:>13}", hits.conversations)]);
    }
    format!("\n{}\n", table.render())
}
