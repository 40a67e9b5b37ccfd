//! What an audit comes to: its verdicts counted, and counted by rule.

use std::collections::{BTreeMap, BTreeSet};

use super::AuditedCall;
use crate::Ruling;

/// What an audit found.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct AuditSummary {
    pub conversations: usize,
    /// How many entries could not be read.
    pub unread: usize,
    pub allowed: usize,
    pub denied: usize,
    pub asked: usize,
    /// The decisions of stored runs that are not about a call and that a rule spoke of, and the denials among them.
    pub other_decisions: usize,
    pub other_denials: usize,
    /// If there are policies to compare against, on how many calls they differ.
    pub differences: Option<usize>,
    /// By the rule and what it did: `deny`, `ask` or `warn` or, in a comparison, `only --against` or `not --against`.
    pub rules: BTreeMap<(String, &'static str), Hits>,
    /// By action.
    pub unusable_results: BTreeMap<String, UnusableResults>,
}

/// How often a rule spoke.
#[derive(Debug, Default)]
pub struct Hits {
    pub calls: usize,
    pub conversations: usize,
    last_conversation: usize,
}

/// Results that gave no facts, which can change later verdicts.
#[derive(Debug)]
#[non_exhaustive]
pub struct UnusableResults {
    pub count: usize,
    /// Where the first is, and why it was of no use.
    pub first: String,
}

impl AuditSummary {
    pub(super) fn new(compares: bool) -> Self {
        Self { differences: compares.then_some(0), ..Self::default() }
    }

    pub fn calls(&self) -> usize {
        self.allowed + self.denied + self.asked
    }

    /// Everything was read, and there was something to judge.
    pub fn is_complete(&self) -> bool {
        self.unread == 0 && self.calls() + self.other_decisions > 0
    }

    /// A call was denied or, in a comparison, judged differently.
    pub fn has_findings(&self) -> bool {
        self.differences.unwrap_or(self.denied + self.other_denials) > 0
    }

    /// What was not read was not audited, so only a [complete](Self::is_complete) audit can pass.
    pub fn passed(&self) -> bool {
        self.is_complete() && !self.has_findings()
    }

    pub(super) fn add(&mut self, conversation: &[AuditedCall]) {
        self.conversations += 1;
        for call in conversation {
            match call.verdict.ruling() {
                ruling if call.arguments.is_none() => {
                    self.other_decisions += 1;
                    self.other_denials += usize::from(ruling == Ruling::Deny);
                }
                Ruling::Allow => self.allowed += 1,
                Ruling::Deny => self.denied += 1,
                Ruling::Ask => self.asked += 1,
            }
            self.add_rules(call);
            if let Some(why) = &call.unusable_result {
                let first = format!("{} message {}: {why}", call.conversation, call.message);
                let results = self.unusable_results.entry(call.action.clone());
                results.or_insert(UnusableResults { count: 0, first }).count += 1;
            }
        }
    }

    fn add_rules(&mut self, call: &AuditedCall) {
        let rules = call.verdict.rules();
        match &call.against {
            None => {
                for rule in rules {
                    self.hit(rule, call.verdict.ruling().name());
                }
                let warnings: BTreeSet<&String> = call.verdict.warn.iter().map(|finding| &finding.rule).collect();
                for rule in warnings {
                    self.hit(rule, "warn");
                }
            }
            Some(against) if call.differs() => {
                *self.differences.get_or_insert(0) += 1;
                let other_rules = against.rules();
                for rule in other_rules.difference(&rules) {
                    self.hit(rule, "only --against");
                }
                for rule in rules.difference(&other_rules) {
                    self.hit(rule, "not --against");
                }
            }
            Some(_) => {}
        }
    }

    fn hit(&mut self, rule: &str, did: &'static str) {
        let hits = self.rules.entry((rule.into(), did)).or_default();
        hits.calls += 1;
        if hits.last_conversation != self.conversations {
            hits.last_conversation = self.conversations;
            hits.conversations += 1;
        }
    }
}
