//! From a run's events to spans.
//!
//! A run may wait for days, and a span is sent only when it ends. So the root is the run up to its first stop,
//! and each later stretch is a child of that, unless its caller has named a span of its own.

use std::collections::BTreeMap;
use std::sync::Arc;

use belay_engine::log::{CallId, Event, Record};
use belay_engine::{Audience, Catalog, EventFeed, Finding, Stage};
use belay_ir::time::Time;
use belay_ir::{Name, Purpose, Value};

#[derive(Clone)]
pub struct Span {
    pub run: Name,
    pub agent: Name,
    pub(super) trace: u128,
    pub(super) id: u64,
    pub(super) parent: Option<u64>,
    pub start: Time,
    pub end: Time,
    pub work: Work,
    /// `ok`, a kind of error or, for an agent, its status.
    pub outcome: &'static str,
    /// Content, which leaves the process only if that is asked for.
    pub(super) given: Value,
    pub(super) result: Value,
    /// The gate's findings, with their stage and kind.
    pub(super) findings: Vec<(Time, Stage, &'static str, Finding)>,
}

#[derive(Clone)]
pub enum Work {
    Agent { is_main: bool },
    Model { profile: Name, purpose: Purpose, input: u64, output: u64, cost: f64 },
    Action { name: Name, call: CallId },
}

/// The spans of one agent that are open.
#[derive(Default)]
pub(crate) struct Spans {
    /// A collector has more readers than the store, so it is shown what the run's owner is.
    feed: Option<EventFeed>,
    path: Vec<CallId>,
    /// The trace and span that the next stretch goes under: a caller's, or the call that a sub-agent works for.
    above: Option<(u128, u64)>,
    events: usize,
    root: Option<Span>,
    stretch: Option<Span>,
    model: Option<Span>,
    calls: BTreeMap<CallId, Call>,
}

struct Call {
    action: Name,
    attempts: u32,
    span: Option<Span>,
    sub: Option<Box<Spans>>,
}

/// The same in every process.
fn span_id(run: &str, path: &[CallId], what: std::fmt::Arguments) -> u64 {
    u64::from_str_radix(&belay_ir::digest(format!("{run} {path:?} {what}"))[..16], 16).unwrap_or(1)
}

pub(super) fn call_span(run: &str, path: &[CallId], call: CallId, attempt: u32) -> u64 {
    span_id(run, path, format_args!("call {call} {attempt}"))
}

/// The trace and the span that a W3C `traceparent` names.
pub(super) fn parent_in(header: &str) -> Option<(u128, u64)> {
    let parts = Vec::from_iter(header.trim().split('-'));
    let [version, trace, span, _flags, ..] = parts[..] else { return None };
    let ids = (u128::from_str_radix(trace, 16).ok()?, u64::from_str_radix(span, 16).ok()?);
    Some(ids).filter(|_| (version.len(), trace.len(), span.len()) == (2, 32, 16) && ids.0 != 0 && ids.1 != 0)
}

fn own_trace(run: &str) -> u128 {
    u128::from_str_radix(&super::trace_id(run), 16).unwrap_or(1)
}

fn ended(span: Option<Span>, end: Time, outcome: &'static str, result: Value) -> Option<Span> {
    span.map(|span| Span { end, outcome, result, ..span })
}

impl Spans {
    pub(crate) fn after(catalog: &Arc<Catalog>, records: &[Record]) -> Self {
        let hides = catalog.has_hidden_facts() && super::otlp::is_on();
        let mut spans =
            Self { feed: hides.then(|| EventFeed::new(catalog.clone(), Audience::Owner)), ..Self::default() };
        spans.pass_over(records);
        spans
    }

    /// Their spans have been sent by whoever stored them.
    pub(crate) fn pass_over(&mut self, records: &[Record]) {
        for record in records {
            self.take(record);
        }
    }

    /// The trace that calls belong to now.
    pub(crate) fn trace(&self, run: &str) -> u128 {
        self.stretch.as_ref().or(self.root.as_ref()).map_or_else(|| own_trace(run), |span| span.trace)
    }

    /// Gives the span that the event ends, if any.
    pub(super) fn take(&mut self, record: &Record) -> Option<Span> {
        let shown = self.feed.as_mut().map(|feed| feed.render(record));
        self.take_event(record.at, &shown.as_ref().unwrap_or(record).event)
    }

    fn take_event(&mut self, at: Time, event: &Event) -> Option<Span> {
        self.events += 1;
        match event {
            Event::Started { run, agent, .. } => {
                let root = Span {
                    run: run.clone(),
                    agent: agent.clone(),
                    id: span_id(run, &self.path, format_args!("root")),
                    trace: self.above.map_or_else(|| own_trace(run), |(trace, _)| trace),
                    parent: self.above.take().map(|(_, span)| span),
                    start: at,
                    end: at,
                    work: Work::Agent { is_main: self.path.is_empty() },
                    outcome: "",
                    given: Value::Null,
                    result: Value::Null,
                    findings: Vec::new(),
                };
                (self.root, self.stretch) = (Some(root.clone()), Some(root));
            }
            Event::Traced { parent } => {
                self.above = parent_in(parent);
                // Only a run that has just begun has no span yet that a later one could have been put under.
                if self.events == 2 {
                    self.join();
                    self.root = self.stretch.clone();
                }
            }
            Event::Resumed if self.stretch.is_none() => {
                self.stretch = self.child(at, self.root.as_ref()?.work.clone());
                self.join();
            }
            Event::Waiting { .. } => return ended(self.stretch.take(), at, "waiting", Value::Null),
            Event::Ended { status, reason, reply } => {
                let words = reply.as_deref().or(reason.as_deref()).map_or(Value::Null, Value::from);
                // One that is cancelled while it waits has no stretch.
                let stretch = self.stretch.take().or_else(|| self.child(at, self.root.as_ref()?.work.clone()));
                return ended(stretch, at, status.name(), words);
            }
            Event::Message { text, .. } => self.stretch.as_mut()?.given = text.as_str().into(),
            Event::Verdict { stage, verdict, .. } => {
                let findings = &mut self.stretch.as_mut().filter(|span| span.findings.len() < 128)?.findings;
                for (kind, all) in [("deny", &verdict.deny), ("ask", &verdict.ask), ("warn", &verdict.warn)] {
                    findings.extend(all.iter().map(|finding| (at, *stage, kind, finding.clone())));
                }
            }
            Event::ModelAsked { purpose, profile, .. } => {
                self.model = self.child(
                    at,
                    Work::Model { profile: profile.clone(), purpose: *purpose, input: 0, output: 0, cost: 0.0 },
                );
            }
            Event::ModelReplied { reply } => {
                if let Work::Model { input, output, cost, .. } = &mut self.model.as_mut()?.work {
                    (*input, *output) = (reply.prompt_tokens, reply.tokens.saturating_sub(reply.prompt_tokens));
                    *cost = reply.cost.to_json().as_f64().unwrap_or_default();
                }
                let calls = reply.calls.iter().map(|call| format!("{}({})", call.name, call.arguments));
                return ended(
                    self.model.take(),
                    at,
                    "ok",
                    calls.fold(reply.text.clone(), |all, call| all + &call).as_str().into(),
                );
            }
            Event::ModelFailed { error, .. } => {
                return ended(self.model.take(), at, "failed", error.message.as_str().into());
            }
            Event::ModelSkipped { .. } => return ended(self.model.take(), at, "withdrawn", Value::Null),
            _ => return self.take_call(at, event),
        }
        None
    }

    fn join(&mut self) {
        if let (Some(stretch), Some((trace, span))) = (&mut self.stretch, self.above.take()) {
            (stretch.trace, stretch.parent) = (trace, Some(span));
        }
    }

    fn take_call(&mut self, at: Time, event: &Event) -> Option<Span> {
        match event {
            Event::Proposed { call, proposal } => {
                self.calls.insert(*call, Call { action: proposal.action.clone(), attempts: 0, span: None, sub: None });
                None
            }
            Event::Sent { call, args, .. } => {
                let span = self.child(at, Work::Action { name: self.calls.get(call)?.action.clone(), call: *call })?;
                let open = self.calls.get_mut(call)?;
                open.attempts += 1;
                open.span = Some(Span {
                    id: call_span(&span.run, &self.path, *call, open.attempts),
                    given: args.clone(),
                    ..span
                });
                None
            }
            Event::Sub { call, event } => {
                let open = self.calls.get_mut(call)?;
                let (above, path) =
                    (open.span.as_ref().map(|span| (span.trace, span.id)), [&self.path[..], &[*call]].concat());
                open.sub.get_or_insert_with(|| Self { path, above, ..Self::default() }.into()).take_event(at, event)
            }
            // What the `result` gate holds back must not leave by this way either.
            Event::Held { call, .. } => ended(self.calls.get_mut(call)?.span.take(), at, "ok", Value::Null),
            Event::Succeeded { call, observed } => {
                ended(self.calls.remove(call)?.span, at, "ok", observed.result.clone())
            }
            Event::Failed { call, error, .. } => {
                ended(self.calls.remove(call)?.span, at, error.kind.name(), error.message.as_str().into())
            }
            Event::Retrying { call, error, .. } => {
                ended(self.calls.get_mut(call)?.span.take(), at, error.kind.name(), error.message.as_str().into())
            }
            Event::OutcomeUnknown { call, .. } => {
                ended(self.calls.get_mut(call)?.span.take(), at, "outcome_unknown", Value::Null)
            }
            Event::Refused { call, .. } | Event::Dropped { call, .. } => {
                ended(self.calls.remove(call)?.span, at, "withdrawn", Value::Null)
            }
            _ => None,
        }
    }

    fn child(&self, start: Time, work: Work) -> Option<Span> {
        let root = self.root.as_ref()?;
        let id = span_id(&root.run, &self.path, format_args!("event {}", self.events));
        let parent = self.stretch.as_ref().unwrap_or(root);
        Some(Span { trace: parent.trace, id, parent: Some(parent.id), start, work, ..root.clone() })
    }
}
