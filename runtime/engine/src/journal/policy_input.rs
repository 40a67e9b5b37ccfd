//! The input document of a decision. Only what the policies read is built, and only what changed
//! since the last decision is converted again.

use belay_ir::{Agent, FactRef, Scope, Value};
use belay_policy::Doc;

use crate::journal::rulebook::Rulebook;
use crate::log::CallId;
use crate::report::Trust;
use crate::state::State;
use crate::state::caches::Documents;
use crate::state::calls::{Call, Phase};
use crate::state::facts::Flaw;
use crate::state::view::View;

const PARTS_OF_THE_STATE: [&str; 4] = ["inputs", "facts", "trust", "history"];

/// What every stage gets. A write that is being admitted again is left out of its own history.
pub(super) fn current(state: &mut State, rules: &Rulebook, except: Option<CallId>) -> Doc {
    if PARTS_OF_THE_STATE.iter().any(|part| rules.builds(part)) {
        bring_up_to_date(state, rules.builds("history"));
    }
    let mut input = assemble(View::of(state), rules, state.caches.documents.as_ref());
    let unknown: Vec<&CallId> = state.calls.unknown.iter().filter(|id| Some(**id) != except).collect();
    if let Some(documents) = state.caches.documents.as_ref().filter(|_| !unknown.is_empty() && rules.builds("history"))
    {
        let mut history = documents.history.clone();
        for id in unknown {
            let mut entry = history_entry(&state.calls[*id]);
            entry.set(None, "unknown", Some(true.into()));
            history.push(entry);
        }
        input.set(None, "history", Some(history));
    }
    input
}

/// The same with the last value of each fact that is out of date, since a prompt still holds what was read.
pub(super) fn with_last_values(state: &mut State, rules: &Rulebook) -> Doc {
    let mut input = current(state, rules, None);
    if let Some(documents) = state.caches.documents.as_ref().filter(|_| rules.reads("facts")) {
        let mut facts = documents.facts.clone();
        for (fact, entry) in state.facts.iter().filter(|(fact, _)| state.agent().facts.contains_key(&fact.name)) {
            if !entry.is_usable() && entry.flaw != Some(Flaw::Refuted) && entry.value != Value::Null {
                set_fact(&mut facts, fact, Some((&entry.value).into()));
            }
        }
        input.set(None, "facts", Some(facts));
    }
    input
}

/// The input as an earlier call would have had it, on the facts that the view supposes.
pub(crate) fn as_of(view: View, rules: &Rulebook, call: CallId) -> Doc {
    let state = view.state();
    let mut documents = empty_documents(state.agent());
    for (fact, entry) in state.facts.iter() {
        let value = view.unrecorded().fact(fact);
        let trust = value.as_ref().map(|_| if entry.verified { Trust::Verified } else { Trust::Available });
        put(&mut documents, state.agent(), fact, value, trust);
    }
    for id in &state.calls.history[..state.calls[call].history_before] {
        documents.history.push(history_entry(&state.calls[*id]));
    }
    assemble(view, rules, Some(&documents))
}

fn assemble(view: View, rules: &Rulebook, documents: Option<&Documents>) -> Doc {
    let (state, now) = (view.state(), view.now());
    let mut input = Doc::object([("now_ns", now.0.into())]);
    let mut add = |name, part: &dyn Fn() -> Doc| input.set(None, name, rules.builds(name).then(part));
    add("agent", &|| Doc::object([("name", (&*state.agent().name).into())]));
    add("run", &|| run_doc(state));
    add("now", &|| now.to_string().as_str().into());
    add("principal", &|| (&state.principal).into());
    if let Some(documents) = documents {
        add("inputs", &|| documents.inputs.clone());
        add("facts", &|| documents.facts.clone());
        add("trust", &|| documents.trust.clone());
        add("history", &|| documents.history.clone());
    }
    input.set_fact_types(state.catalog.fact_types().clone());
    input
}

fn run_doc(state: &State) -> Doc {
    let usage = Value::from_json(&serde_json::json!(state.spent().usage()));
    let round = i128::from(state.round.number);
    Doc::object([("id", (&*state.run).into()), ("round", round.into()), ("usage", (&usage).into())])
}

fn bring_up_to_date(state: &mut State, with_history: bool) {
    let agent = state.catalog.agent();
    let documents = state.caches.documents.get_or_insert_with(|| empty_documents(agent));
    for fact in std::mem::take(&mut state.facts.unsynced) {
        let trust = state.facts.get(&fact).map(|entry| entry.trust());
        put(documents, agent, &fact, state.facts.value(&fact), trust);
    }
    if with_history {
        for id in &state.calls.history[documents.calls..] {
            documents.history.push(history_entry(&state.calls[*id]));
        }
        documents.calls = state.calls.history.len();
    }
}

fn empty_documents(agent: &Agent) -> Documents {
    let keyed = agent.facts.keys().filter(|name| agent.is_keyed(name));
    let facts = Doc::object(keyed.map(|name| (&**name, Doc::object([]))));
    Documents { inputs: Doc::object([]), trust: facts.clone(), facts, history: Doc::list([]), calls: 0 }
}

fn put(documents: &mut Documents, agent: &Agent, fact: &FactRef, value: Option<Value>, trust: Option<Trust>) {
    // A null would compare as less than any number, so an optional value that is null is left out.
    let value = value.filter(|value| *value != Value::Null).map(|value| Doc::from(&value));
    if agent.facts.contains_key(&fact.name) {
        set_fact(&mut documents.facts, fact, value);
        set_fact(&mut documents.trust, fact, trust.map(|trust| trust.name().into()));
    } else {
        set_fact(&mut documents.inputs, fact, value);
    }
}

fn set_fact(document: &mut Doc, fact: &FactRef, value: Option<Doc>) {
    match &fact.key {
        Some(key) => document.set(Some(&fact.name), key, value),
        None => document.set(None, &fact.name, value),
    }
}

fn history_entry(call: &Call) -> Doc {
    Doc::object([
        ("action", (&*call.proposal.action).into()),
        ("args", (&call.args).into()),
        ("ok", (!matches!(call.phase, Phase::Failed(_))).into()),
        ("at_ns", call.sent_at.0.into()),
    ])
}
