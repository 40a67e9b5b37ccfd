//! Calls: who chose each, what the gate said, and what came of it.

use belay_engine::log::{CallId, Chooser, Event, Observed};
use belay_engine::report::call_title;
use belay_ir::{Name, Value, text};

use super::{Detail, Story};
use crate::terminal::{BAD, DIM, GOOD, NOTED, PLAIN, WARY, row};

/// Of a wider round, the live view tells only what goes wrong.
const LIVE_CALLS: usize = 12;

pub(super) struct Told {
    action: Name,
    args: Value,
    by: Chooser,
    reason: Option<String>,
    announced: bool,
}

impl Story {
    pub(super) fn title(&self, call: CallId) -> String {
        self.calls.get(call).map_or_else(|| format!("call {call}"), |told| call_title(&told.action, &told.args))
    }

    pub(super) fn tell_call(&mut self, event: &Event) -> Option<String> {
        let shown = self.first_call.saturating_add(self.most(LIVE_CALLS));
        Some(match event {
            Event::Proposed { proposal, .. } => {
                let (action, args, reason) = (proposal.action.clone(), proposal.args.clone(), proposal.reason.clone());
                self.calls.push(Told { action, args, by: proposal.by, reason, announced: false });
                String::new()
            }
            Event::Sent { call, args, .. } => match (self.announce(*call, args), (*call).cmp(&shown)) {
                (line, std::cmp::Ordering::Less) => line,
                (_, std::cmp::Ordering::Equal) => row(DIM, "", "and more, which `belay show` lists"),
                _ => String::new(),
            },
            Event::Refused { call, args, findings, .. } => {
                self.announce(*call, args)
                    + &findings
                        .iter()
                        .map(|finding| row(BAD, "refused", self.words(&finding.to_string())))
                        .collect::<String>()
            }
            Event::Succeeded { call, observed } if *call < shown => self.learnt(observed),
            Event::Dropped { call, why } => row(DIM, "dropped", format!("{}: {why}", self.title(*call))),
            Event::Throttled { call, until } => {
                row(WARY, "waiting", format!("{} is held by its `rate` until {until}", self.title(*call)))
            }
            Event::Retrying { call, error, .. } => row(WARY, "retrying", self.outcome(*call, error)),
            Event::Failed { call, error, took_effect } => {
                row(BAD, "failed", self.outcome(*call, error) + if *took_effect { "; it did take effect" } else { "" })
            }
            Event::OutcomeUnknown { call, error } => row(WARY, "unknown", self.outcome(*call, error)),
            Event::Held { call, .. } => row(WARY, "held", format!("the result of {}", self.title(*call))),
            _ => return None,
        })
    }

    fn outcome(&self, call: CallId, error: &belay_engine::log::CallError) -> String {
        format!("{}: {} ({})", self.title(call), self.words(&error.message), error.kind.name())
    }

    /// A call is told once, when code has filled in its bound arguments.
    fn announce(&mut self, call: CallId, args: &Value) -> String {
        let Some(told) = self.calls.get_mut(call) else { return String::new() };
        told.args = args.clone();
        if std::mem::replace(&mut told.announced, true) {
            return String::new();
        }
        let chooser = match told.by {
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
        };
        let reason = told.reason.clone().filter(|reason| !reason.trim().is_empty());
        row(NOTED, chooser, self.title(call))
            + &reason.map(|reason| row(DIM, "because", self.words(&reason))).unwrap_or_default()
    }

    fn learnt(&self, observed: &Observed) -> String {
        if observed.facts.is_empty() {
            return row(
                PLAIN,
                "result",
                text::clip(&observed.result.to_string(), if self.detail == Detail::Live { 80 } else { 300 }),
            );
        }
        let facts = observed
            .facts
            .iter()
            .take(self.most(6))
            .map(|each| row(GOOD, "learnt", format!("{} = {}", each.fact, each.value.brief())));
        let more = observed.facts.len().saturating_sub(self.most(6));
        facts.chain((more > 0).then(|| row(GOOD, "learnt", format!("{more} more")))).collect()
    }
}
