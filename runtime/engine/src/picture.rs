//! A run at one moment, as the console draws it.

use std::collections::BTreeSet;
use std::sync::Arc;

use belay_ir::{FactRef, Name};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::log::{Event, Record};
use crate::model::{Message, Wants};
use crate::report::{Report, Trust};
use crate::state::facts::{Entry, Source};
use crate::{Catalog, Run};

#[derive(Serialize, JsonSchema)]
pub struct Picture {
    /// The number of events that it is made of.
    events: usize,
    report: Report,
    /// Null in a conversation.
    goal: Option<String>,
    conditions: Vec<Condition>,
    /// The plan's steps that are done, and those that the round works on.
    done: Vec<Name>,
    active: Vec<Name>,
    evidence: Vec<Evidence>,
}

#[derive(Serialize, JsonSchema)]
struct Condition {
    name: Name,
    /// `criterion`, `hard` or `soft`.
    kind: &'static str,
    text: String,
    /// Null is unknown.
    holds: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
struct Evidence {
    fact: String,
    #[serde(rename = "type")]
    ty: String,
    value: Json,
    trust: Trust,
    source: String,
    /// The facts that it rests on, and those that rest on it.
    rests_on: BTreeSet<String>,
    supports: BTreeSet<String>,
    /// A write gave it, so it is never simply redone.
    written: bool,
    is_input: bool,
    /// A user may set it. Any other fact can only be disputed, and so read again.
    correctable: bool,
}

impl Run {
    pub fn picture(&self) -> Picture {
        let (state, agent, standing) = (&self.state, self.state.agent(), self.state.standing());
        let condition = |kind, each: &belay_ir::Condition, holds| Condition {
            name: each.name.clone(),
            kind,
            text: each.text.clone(),
            holds,
        };
        let criteria =
            standing.criteria.iter().map(|(each, weighed)| condition("criterion", each, weighed.truth.clone().ok()));
        let hard = standing.hard.iter().map(|(each, weighed)| condition("hard", each, weighed.truth.clone().ok()));
        let soft = agent.soft.iter().map(|each| condition("soft", each, state.view().truth(&each.expr).ok()));
        let evidence = |(fact, entry): (&FactRef, &Entry)| Evidence {
            fact: fact.to_string(),
            ty: agent.type_of(&fact.name).map(ToString::to_string).unwrap_or_default(),
            value: entry.value.to_json(),
            trust: entry.trust(),
            source: self.source_of(entry).unwrap_or("the user".into()),
            rests_on: entry
                .basis
                .facts()
                .flat_map(|ground| state.facts.within(ground))
                .map(|(fact, _)| fact.to_string())
                .collect(),
            supports: state.facts.dependents(fact).map(FactRef::to_string).collect(),
            written: entry.written,
            is_input: agent.input(&fact.name).is_some(),
            correctable: state.catalog.user_may_set(&fact.name),
        };
        let steps = state.plan_progress(&standing.needs).steps;
        Picture {
            events: state.events,
            report: state.report(),
            goal: agent.goal.as_ref().map(|goal| state.view().say(&goal.text)),
            conditions: criteria.chain(hard).chain(soft).collect(),
            done: steps.iter().filter(|each| each.done).map(|each| each.step.name.clone()).collect(),
            active: state.round.steps.clone(),
            evidence: state.facts.iter().map(evidence).collect(),
        }
    }

    /// `None` is the user.
    pub(crate) fn source_of(&self, entry: &Entry) -> Option<String> {
        match entry.source {
            Source::Memory => Some("memory".into()),
            _ => entry.source.call().map(|id| self.state.calls[id].title()),
        }
    }
}

/// Prompts are not stored. This makes again the one that the last record asked with, before any cut to fit a context.
pub fn prompt_of(catalog: Arc<Catalog>, records: &[Record]) -> Option<Json> {
    let run = Run::fold(catalog, records).ok()?;
    let (mut state, mut event) = (&run.state, &records.last()?.event);
    while let Event::Sub { call, event: inner } = event {
        (state, event) = (state.subs.get(call)?, inner);
    }
    let consult = state.consult.as_ref().filter(|_| matches!(event, Event::ModelAsked { .. }))?;
    let request = crate::prompt::request(state, &consult.task, consult.complaint.as_deref(), &Default::default());
    let mut parts = vec![("system", request.system)];
    for message in request.messages {
        match Arc::unwrap_or_clone(message) {
            Message::Attachments(_) => {}
            Message::User(text) => parts.push(("user", text)),
            Message::Assistant { text, calls, .. } => {
                parts.push(("assistant", text));
                parts.extend(calls.into_iter().flat_map(|(call, result)| {
                    [("assistant", format!("{}({})", call.name, call.arguments)), ("tool", result)]
                }));
            }
        }
    }
    match request.wants {
        Wants::Call { tools, .. } => parts.extend(
            tools.iter().map(|tool| ("offered", format!("{}: {}\n{}", tool.name, tool.description, tool.parameters))),
        ),
        Wants::Json(schema) => parts.push(("schema", schema.to_string())),
        Wants::Nearest { query, .. } => parts.extend(query.into_iter().map(|(text, _)| ("query", text))),
        Wants::Text => {}
    }
    Some(
        parts
            .into_iter()
            .filter(|(_, text)| !text.is_empty())
            .map(|(role, text)| json!({ "role": role, "text": text }))
            .collect(),
    )
}
