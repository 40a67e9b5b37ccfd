//! What a person should know before answering a run: the form of the answer, and what is behind the call.

use std::collections::BTreeSet;

use belay_ir::{Action, FactRef, Name, Records, exact_json};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value as Json;

use crate::admission::origins::origins_of;
use crate::admission::{Admission, Case};
use crate::disclosure::picture::source_of;
use crate::disclosure::{Audience, Disclosure};
use crate::error::BadInput;
use crate::journal::Journal;
use crate::log::{CallId, WaitKind, WaitsOn};
use crate::report::Trust;
use crate::state::calls::Phase;

/// A rule may read every entry of a keyed fact.
const MOST_FACTS: usize = 50;

#[derive(Default, Serialize, JsonSchema)]
pub struct Briefing {
    /// What the action does, in its author's words, and its `effect`.
    description: Option<String>,
    effect: Option<&'static str>,
    arguments: Vec<Argument>,
    /// Those that the call's arguments, its constraints and the policies read.
    facts: Vec<Fact>,
    /// How many more there are.
    more_facts: usize,
    /// The JSON Schema of a question's answer, or of the result that a write of unknown outcome needs.
    answer: Option<Json>,
}

#[derive(Serialize, JsonSchema)]
struct Argument {
    name: Name,
    /// Any of `user`, `code`, `trusted`, `model` and `untrusted`. It is empty for a hidden value.
    origins: Vec<&'static str>,
    /// The inputs and facts from which code fills it.
    made_from: BTreeSet<Name>,
    /// Its JSON Schema, if an approver may change it.
    schema: Option<Json>,
}

#[derive(Serialize, JsonSchema)]
struct Fact {
    fact: String,
    #[serde(with = "exact_json")]
    #[schemars(with = "Json")]
    value: Json,
    trust: Trust,
    /// Null is the user.
    source: Option<String>,
}

impl Briefing {
    /// It is empty if that wait is not open. It records nothing.
    pub(crate) fn of(journal: &mut Journal, id: &str, audience: Audience) -> Result<Self, BadInput> {
        let mut briefing = Self::default();
        let Some(wait) = journal.waits().named(id) else { return Ok(briefing) };
        if let WaitsOn::Sub(call) = wait.on {
            journal.in_sub(call, |sub| Self::of(sub, id, audience).map(|inner| briefing = inner))?;
            return Ok(briefing);
        }
        let call = wait.call_id().and_then(|id| Some((id, journal.action_of(id)?)));
        let answer = match wait.kind {
            WaitKind::Outcome => call.filter(|_| wait.expects.is_some()).map(|(_, action)| action.result.clone()),
            _ => journal.waits().expected(&wait),
        };
        briefing.answer = answer.map(|ty| ty.schema(Records::Closed));
        if let Some((id, action)) = call.filter(|_| wait.kind != WaitKind::Question) {
            briefing.explain(journal, id, action, audience);
        }
        Ok(briefing)
    }

    fn explain(&mut self, journal: &mut Journal, id: CallId, action: &Action, audience: Audience) {
        let call = &journal.state().calls[id];
        let is_unsent = call.phase == Phase::Proposed;
        let (mut args, mut grounds) = (call.args.clone(), call.grounds.clone());
        if is_unsent {
            Admission { args, grounds, .. } = Admission::decide(journal, action, Case::Proposed(id));
        }
        let (state, shown) = (journal.state(), Disclosure::new(journal.state(), audience));
        self.description = Some(action.description.to_string()).filter(|text| !text.is_empty());
        self.effect = Some(action.effect.name());

        let shown_args = shown.args(&action.name, &args);
        for (name, origins) in origins_of(state, action, id, &args, &grounds) {
            let Some(param) = action.param(&name) else { continue };
            // To learn that a hidden value is in the user's words, or in a result, is to learn something of it.
            let is_shown = shown_args.get(&name) == args.get(&name);
            self.arguments.push(Argument {
                origins: origins.iter().filter(|_| is_shown).map(|origin| origin.name()).collect(),
                made_from: state.agent().mentioned(param.expr()).into_iter().collect(),
                schema: (is_unsent && is_shown && param.is_open()).then(|| param.field.ty.schema(Records::Closed)),
                name,
            });
        }

        let read = grounds.read().chain(&grounds.guards).chain(&state.calls[id].proposal.cited);
        let behind: BTreeSet<&FactRef> = read.flat_map(|fact| state.facts.within(fact)).map(|(fact, _)| fact).collect();
        self.more_facts = behind.len().saturating_sub(MOST_FACTS);
        for fact in behind.into_iter().take(MOST_FACTS) {
            let Some(entry) = state.facts.get(fact) else { continue };
            self.facts.push(Fact {
                fact: shown.fact_ref(fact).to_string(),
                value: shown.fact(fact, &entry.value).to_tagged_json(),
                trust: entry.trust(),
                source: source_of(shown, entry),
            });
        }
    }
}
