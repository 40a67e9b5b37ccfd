//! A run at one moment, as the console draws it.

use std::collections::BTreeSet;

use belay_ir::{FactRef, Name, Records, exact_json};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value as Json;

use crate::disclosure::Disclosure;
use crate::disclosure::report::report;
use crate::query::progress::Progress;
use crate::query::standing::Standing;
use crate::report::{Report, Trust};
use crate::state::facts::{Entry, Source};
use crate::state::view::View;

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
    #[serde(with = "exact_json")]
    #[schemars(with = "Json")]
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
    /// The JSON Schema of a value that a user may set it to.
    schema: Option<Json>,
    /// Some read gives it, so a user may dispute it.
    disputable: bool,
}

impl Picture {
    pub(crate) fn of(shown: Disclosure, may_dispute: impl Fn(&FactRef) -> bool) -> Self {
        let state = shown.state;
        let (agent, standing) = (state.agent(), Standing::of(state));
        let mut conditions = Vec::new();
        let mut add = |kind, condition: &belay_ir::Condition, holds| {
            conditions.push(Condition { name: condition.name.clone(), kind, text: shown.text(&condition.text), holds });
        };
        for (criterion, weighed) in &standing.criteria {
            add("criterion", criterion, weighed.truth.clone().ok());
        }
        for (hard, weighed) in &standing.hard {
            add("hard", hard, weighed.truth.clone().ok());
        }
        for soft in &agent.soft {
            add("soft", soft, View::of(state).truth(&soft.expr).ok());
        }
        Self {
            events: state.events,
            report: report(shown),
            goal: agent.goal.as_ref().map(|goal| shown.say(&goal.text)),
            conditions,
            done: Progress::toward(state, &standing.needs).done().cloned().collect(),
            active: state.round.steps.clone(),
            evidence: state.facts.iter().map(|(fact, entry)| evidence(shown, fact, entry, may_dispute(fact))).collect(),
        }
    }
}

fn evidence(shown: Disclosure, fact: &FactRef, entry: &Entry, may_dispute: bool) -> Evidence {
    let state = shown.state;
    let name = |fact: &FactRef| shown.fact_ref(fact).to_string();
    let grounds = entry.basis.facts().flat_map(|ground| state.facts.within(ground));
    let is_input = state.agent().input(&fact.name).is_some();
    let correctable = state.catalog.user_may_set(&fact.name);
    Evidence {
        fact: name(fact),
        ty: state.agent().type_of(&fact.name).map(ToString::to_string).unwrap_or_default(),
        value: shown.fact(fact, &entry.value).to_tagged_json(),
        trust: entry.trust(),
        source: source_of(shown, entry).unwrap_or_else(|| "the user".into()),
        rests_on: grounds.map(|(ground, _)| name(ground)).collect(),
        supports: state.facts.dependents(fact).map(name).collect(),
        written: entry.written,
        is_input,
        correctable,
        schema: state.agent().type_of(&fact.name).filter(|_| correctable).map(|ty| ty.schema(Records::Closed)),
        disputable: !is_input && may_dispute,
    }
}

/// `None` is the user.
pub(crate) fn source_of(shown: Disclosure, entry: &Entry) -> Option<String> {
    match entry.source {
        Source::User => None,
        Source::Memory => Some("memory".into()),
        Source::Default => Some("its default".into()),
        Source::Derived => Some("the evidence".into()),
        Source::Call { call, .. } => Some(shown.text(&shown.state.title(call))),
    }
}
