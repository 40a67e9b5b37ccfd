//! An audit's verdicts: a line for each as it is reached, and a table by rule at the end.

use std::collections::{BTreeMap, BTreeSet};

use belay_engine::{Judged, Ruling, Verdict};
use serde::Serialize;
use serde_json::json;

use super::messages::{Call, Conversation};
use crate::Outcome;
use crate::args::{Audit, Format};
use crate::terminal::{self, BAD, BOLD, DIM, GOOD, PLAIN, WARY, count, paint, row, table};

/// A page lists no more calls than this, so that memory stays flat.
const MOST_ON_A_PAGE: usize = 5000;

pub(super) struct Tally {
    /// With `--html`, the calls that some rule spoke of. No line is printed then.
    page: Option<Vec<serde_json::Value>>,
    format: Format,
    explain: bool,
    compares: bool,
    pub(super) conversations: usize,
    pub(super) unreadable: usize,
    rulings: BTreeMap<&'static str, usize>,
    differences: usize,
    /// By rule and what it does.
    rules: BTreeMap<(String, &'static str), Hits>,
    /// By action: how many results gave no facts, and the first with its reason.
    unusable: BTreeMap<String, (usize, String)>,
}

#[derive(Default)]
struct Hits {
    calls: usize,
    conversations: usize,
    last_conversation: usize,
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

#[derive(PartialEq, Serialize)]
struct Said<'a> {
    verdict: &'static str,
    rules: BTreeSet<&'a str>,
}

impl<'a> Said<'a> {
    fn by(verdict: &'a Verdict) -> Self {
        Self { verdict: verdict.ruling().name(), rules: verdict.rules() }
    }
}

impl Tally {
    pub(super) fn new(format: Format, audit: &Audit) -> Self {
        let (explain, compares, page) =
            (audit.explain, !audit.against.is_empty(), audit.html.as_ref().map(|_| Vec::new()));
        let (rulings, rules, unusable) = Default::default();
        Self {
            page,
            format,
            explain,
            compares,
            conversations: 0,
            unreadable: 0,
            rulings,
            differences: 0,
            rules,
            unusable,
        }
    }

    /// Gives the lines to print. `other` holds the verdicts of the policies that are compared against.
    pub(super) fn add(
        &mut self,
        conversation: &Conversation,
        judged: &[Judged],
        other: Option<&[Judged]>,
    ) -> Outcome<String> {
        self.conversations += 1;
        let mut lines = String::new();
        for (index, (call, Judged { verdict, unusable_result })) in conversation.calls.iter().zip(judged).enumerate() {
            let place = || format!("{} message {}", conversation.id, call.message);
            if let Some(why) = unusable_result {
                self.unusable.entry(call.action.clone()).or_insert_with(|| (0, format!("{}: {why}", place()))).0 += 1;
            }
            let (said, against) =
                (Said::by(verdict), other.and_then(|other| other.get(index)).map(|other| &other.verdict));
            *self.rulings.entry(said.verdict).or_default() += 1;
            match against.map(Said::by) {
                Some(other) if other == said => continue,
                Some(other) => {
                    self.differences += 1;
                    other.rules.difference(&said.rules).for_each(|rule| self.hit(rule, "only --against"));
                    said.rules.difference(&other.rules).for_each(|rule| self.hit(rule, "not --against"));
                }
                None => {
                    said.rules.iter().for_each(|rule| self.hit(rule, said.verdict));
                    verdict
                        .warn
                        .iter()
                        .map(|finding| &finding.rule)
                        .collect::<BTreeSet<_>>()
                        .iter()
                        .for_each(|rule| self.hit(rule, "warn"));
                }
            }
            if let Some(page) = &mut self.page {
                let is_noted = (against.is_some() || *verdict != Verdict::default()) && page.len() <= MOST_ON_A_PAGE;
                let (id, args) = (&conversation.id, call.arguments.as_ref().ok());
                page.extend(is_noted.then(|| json!({ "conversation": id, "message": call.message, "action": call.action, "args": args, "verdict": verdict, "against": against })));
                continue;
            }
            lines += &match self.format {
                Format::Json => terminal::json(&Line {
                    conversation: &conversation.id,
                    message: call.message,
                    call: call.position,
                    action: &call.action,
                    said,
                    against: against.map(Said::by),
                    findings: self.explain.then_some(verdict),
                })?,
                _ => describe(&place(), call, verdict, against),
            };
        }
        Ok(lines)
    }

    fn hit(&mut self, rule: &str, does: &'static str) {
        let hits = self.rules.entry((rule.into(), does)).or_default();
        hits.calls += 1;
        hits.conversations += usize::from(hits.last_conversation != self.conversations);
        hits.last_conversation = self.conversations;
    }

    pub(super) fn has_findings(&self) -> bool {
        if self.compares { self.differences > 0 } else { self.rulings.contains_key("deny") }
    }

    pub(super) fn warnings(&self) -> impl Iterator<Item = String> {
        let warning = |(action, (number, first)): (&String, &(usize, String))| {
            format!(
                "{} of `{action}` gave no facts, which can change later verdicts; the first is at {first}",
                count(number, "result")
            )
        };
        self.unusable.iter().map(warning)
    }

    pub(super) fn page(&self, agent: &str) -> String {
        let rule = |((rule, does), hits): (&(String, &str), &Hits)| json!({ "rule": rule, "does": does, "calls": hits.calls, "conversations": hits.conversations });
        let calls = self.page.as_deref().unwrap_or_default();
        belay_server::console::file(&json!({ "audit": {
            "agent": agent, "conversations": self.conversations, "unreadable": self.unreadable, "rulings": self.rulings,
            "rules": Vec::from_iter(self.rules.iter().map(rule)), "warnings": Vec::from_iter(self.warnings()),
            "calls": calls[..calls.len().min(MOST_ON_A_PAGE)], "is_cut": calls.len() > MOST_ON_A_PAGE,
        } }))
    }

    pub(super) fn table(&self) -> String {
        let mut rules: Vec<_> = self.rules.iter().collect();
        rules.sort_by_key(|(_, hits)| std::cmp::Reverse(hits.calls));
        let line = |((rule, does), hits): &(&(String, &str), &Hits)| {
            (PLAIN, [rule.clone(), (*does).into(), format!("{:>5}", hits.calls), format!("{:>13}", hits.conversations)])
        };
        let header = (BOLD, ["RULE", "VERDICT", "CALLS", "CONVERSATIONS"].map(String::from));
        let by_rule = if rules.is_empty() {
            String::new()
        } else {
            format!("\n{}\n", table([header].into_iter().chain(rules.iter().map(line))))
        };
        let of = |word| self.rulings.get(word).copied().unwrap_or(0);
        let mut found = format!("{} allowed, {} denied, {} to ask about", of("allow"), of("deny"), of("ask"));
        if self.compares {
            found += &format!("; the other policies differ on {}", self.differences);
        }
        if self.unreadable > 0 {
            found += &format!("; {} could not be read", count(self.unreadable, "part"));
        }
        let style = if self.has_findings() || self.unreadable > 0 { BAD } else { GOOD };
        format!(
            "{by_rule}{} in {}: {}\n",
            count(self.rulings.values().sum::<usize>(), "call"),
            count(self.conversations, "conversation"),
            paint(style, found)
        )
    }
}

/// A call that is simply allowed takes no line.
fn describe(place: &str, call: &Call, verdict: &Verdict, against: Option<&Verdict>) -> String {
    let rows = |label: &str, verdict: &Verdict| -> String {
        let style = if verdict.ruling() == Ruling::Deny { BAD } else { WARY };
        verdict.grounds().iter().map(|finding| row(style, label, finding)).collect()
    };
    let mut said = rows(Said::by(verdict).verdict, verdict)
        + &verdict.warn.iter().map(|finding| row(WARY, "warn", finding)).collect::<String>();
    if let Some(other) = against {
        said += &row(BOLD, "becomes", format!("{}, from {}", Said::by(other).verdict, Said::by(verdict).verdict));
        said += &rows("by", other);
    }
    let one_line = |words: &str| belay_ir::text::clip(words, 200).replace('\n', " ");
    if said.is_empty() {
        said
    } else {
        format!("{} {}\n{said}", paint(BOLD, one_line(&call.action)), paint(DIM, one_line(place)))
    }
}
