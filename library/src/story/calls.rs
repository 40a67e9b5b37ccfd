//! Calls: who chose each, what the gate said, and what came of it.

use std::cmp::Ordering;

use belay_engine::log::{CallError, CallId, Chooser, Event, Observed};
use belay_engine::report::call_title;
use belay_ir::{Name, Value, text};

use super::Story;
use crate::style::{BAD, DIM, GOOD, NOTED, PLAIN, WARY, row};

/// Of a wider round, the live view tells only what goes wrong.
const LIVE_CALLS: usize = 12;

pub(super) struct Call {
    action: Name,
    args: Value,
    by: Chooser,
    reason: Option<String>,
    is_announced: bool,
}

impl Story {
    pub(super) fn title(&self, id: CallId) -> String {
        match self.calls.get(id) {
            Some(call) => call_title(&call.action, &call.args),
            None => format!("call {id}"),
        }
    }

    pub(super) fn tell_call(&mut self, event: &Event) -> Option<String> {
        let first_untold = self.first_call.saturating_add(self.most(LIVE_CALLS));
        Some(match event {
            Event::Proposed { proposal, .. } => {
                self.calls.push(Call {
                    action: proposal.action.clone(),
                    args: proposal.args.clone(),
                    by: proposal.by,
                    reason: proposal.reason.clone(),
                    is_announced: false,
                });
                String::new()
            }
            Event::Sent { call, args, .. } => {
                let announcement = self.announce(*call, args);
                match call.cmp(&first_untold) {
                    Ordering::Less => announcement,
                    Ordering::Equal => row(DIM, "", "and more, which `belay show` lists"),
                    Ordering::Greater => String::new(),
                }
            }
            Event::Refused { call, args, findings, .. } => {
                let mut lines = self.announce(*call, args);
                for finding in findings {
                    lines += &row(BAD, "refused", self.words(&finding.to_string()));
                }
                lines
            }
            Event::Succeeded { call, observed, .. } if *call < first_untold => self.learnt(observed),
            Event::Dropped { call, why } => row(DIM, "dropped", format!("{}: {why}", self.title(*call))),
            Event::Throttled { call, until } => row(
                WARY,
                "waiting",
                format!("{} is held by its `rate` or its breaker until {until}", self.title(*call)),
            ),
            Event::Polled { call, again } => row(DIM, "polling", format!("{} again at {again}", self.title(*call))),
            Event::Paged { call, next, .. } if self.is_full() => {
                row(DIM, "paging", format!("{} goes on at {}", self.title(*call), next.brief()))
            }
            Event::Excerpted { text, .. } => row(PLAIN, "excerpt", text::clip(text, 200)),
            Event::Retrying { call, error, .. } => row(WARY, "retrying", self.outcome(*call, error)),
            Event::Failed { call, error, took_effect, .. } => {
                let effect = if *took_effect { "; it did take effect" } else { "" };
                row(BAD, "failed", self.outcome(*call, error) + effect)
            }
            Event::OutcomeUnknown { call, error, .. } => row(WARY, "unknown", self.outcome(*call, error)),
            Event::Disproved { call, by_person: true } => {
                row(NOTED, "not done", format!("{}, as a person says", self.title(*call)))
            }
            Event::Disproved { call, by_person: false } if self.is_full() => {
                row(DIM, "not done", format!("the last attempt at {} did nothing", self.title(*call)))
            }
            Event::Held { call, .. } => row(WARY, "held", format!("the result of {}", self.title(*call))),
            _ => return None,
        })
    }

    fn outcome(&self, id: CallId, error: &CallError) -> String {
        format!("{}: {} ({})", self.title(id), self.words(&error.message), error.kind.name())
    }

    /// A call is told once, when code has filled in its bound arguments.
    fn announce(&mut self, id: CallId, args: &Value) -> String {
        let Some(call) = self.calls.get_mut(id) else { return String::new() };
        if call.is_announced {
            return String::new();
        }
        call.args = args.clone();
        call.is_announced = true;
        let call = &self.calls[id];
        let mut lines = row(NOTED, chooser(call.by), self.title(id));
        if let Some(reason) = call.reason.as_ref().filter(|reason| !reason.trim().is_empty()) {
            lines += &row(DIM, "because", self.words(reason));
        }
        lines
    }

    fn learnt(&self, observed: &Observed) -> String {
        if observed.facts.is_empty() {
            let room = if self.is_full() { 300 } else { 80 };
            return row(PLAIN, "result", text::clip(&observed.result.to_string(), room));
        }
        let mut lines = String::new();
        for provided in observed.facts.iter().take(self.most(6)) {
            lines += &row(GOOD, "learnt", format!("{} = {}", provided.fact, provided.value.brief()));
        }
        let more = observed.facts.len().saturating_sub(self.most(6));
        if more > 0 {
            lines += &row(GOOD, "learnt", format!("{more} more"));
        }
        lines
    }
}

fn chooser(by: Chooser) -> &'static str {
    match by {
        Chooser::Forced => "forced",
        Chooser::Solver => "solver",
        Chooser::Model(_) => "model",
        Chooser::Fallback(_) => "fallback",
        Chooser::Retry(_) => "retry",
        Chooser::Reread(_) => "read again",
        Chooser::Undo(_) => "undo",
        Chooser::Probe => "probe",
        Chooser::Client => "client",
        Chooser::Recorded => "recorded",
    }
}
