//! The past as messages: what was said, what was called, and a structured observation of each call.

use std::collections::HashSet;
use std::sync::Arc;

use belay_ir::{Action, Agent, Expr, FactRef, Name, Value, Var, Via, text};
use serde_json::{Value as Json, json};

use super::MORE_TOOLS;
use super::blocks::{block, data};
use crate::log::{Alarm, CallId, CauseKind, Observed, Remedy};
use crate::look::examine::chosen;
use crate::model::{Message, Stop, ToolCall};
use crate::state::State;
use crate::state::transcript::{Batch, Observation, Observe, Turn};

/// A longer result is cut in the prompt. The facts that it gave are always whole.
const RESULT_CHARACTERS: usize = 24_000;

/// A shorter result costs less to repeat than to refer to.
const WORTH_A_REFERENCE: usize = 120;
const MOST_COUNTED: usize = 32;

/// Each message, with whether it is work, which may be cut, as opposed to the user's words.
pub(super) fn messages(state: &State) -> Vec<(Arc<Message>, bool)> {
    let (transcript, mut seen) = (&state.transcript, HashSet::new());
    let opening = match transcript.turns.front() {
        _ if transcript.earlier.rounds > 0 => Some(earlier(state)),
        Some(Turn::User(_)) => None,
        // Providers want a user to speak first, and this must not change when later turns come.
        _ => Some("Begin.".into()),
    };
    // What code fetched by itself and put whole into the facts needs no second telling, least of all if it proved wrong.
    let is_in_facts = |each: &Observation| match &each.outcome {
        Observe::Done { result, contradicted, .. } => {
            let is_read = state.catalog.action(&state.calls[each.call].proposal.action).is_some_and(Action::is_read);
            let is_kept = |part: &Value| {
                state.calls[each.call].provided.iter().any(|fact| {
                    state
                        .facts
                        .get(fact)
                        .is_some_and(|entry| (entry.is_usable() || entry.is_wrong()) && entry.value == *part)
                })
            };
            is_read
                && contradicted.is_empty()
                && (is_kept(result)
                    || result.as_map().is_some_and(|fields| !fields.is_empty() && fields.values().all(is_kept)))
        }
        _ => false,
    };
    let is_told =
        |(_, turn): &(usize, &Turn)| !matches!(turn, Turn::Auto(batch) if batch.shown.iter().all(is_in_facts));
    let turns = transcript.turns.iter().enumerate().filter(is_told).map(|(position, turn)| {
        // The model must see the answer to its last call, even if it has seen the like before.
        if position + 1 == transcript.turns.len() {
            seen.clear();
        }
        let is_talk = matches!(turn, Turn::User(_));
        let kept = transcript.about[position]
            .1
            .get_or_init(|| (!has_long_result(turn)).then(|| message(state, turn, &mut seen).into()));
        (kept.clone().unwrap_or_else(|| message(state, turn, &mut seen).into()), !is_talk)
    });
    opening.map(|text| (Message::User(text).into(), false)).into_iter().chain(turns).collect()
}

/// How such a result is shown depends on the facts and on the turns before it.
fn has_long_result(turn: &Turn) -> bool {
    turn.observations().any(
        |each| matches!(&each.outcome, Observe::Done { result, .. } if result.to_string().len() >= WORTH_A_REFERENCE),
    )
}

/// `seen` holds the results that earlier messages show, by action.
pub(super) fn message<'a>(state: &'a State, turn: &'a Turn, seen: &mut Seen<'a>) -> Message {
    match turn {
        Turn::User(text) => Message::User(text.clone()),
        Turn::Note(text) => Message::User(block("note", [data(text)])),
        Turn::Auto(batch) => Message::User(block("results", [data(observations(state, batch, true, seen))])),
        Turn::Model(reply, batches) => {
            let answered = |(call, batch): (&ToolCall, &'a Batch)| match &*call.name {
                MORE_TOOLS if batch.shown.is_empty() => (call.clone(), json!({ "status": "ok" }).to_string()),
                _ => (call.clone(), observations(state, batch, false, seen).to_string()),
            };
            Message::Assistant {
                text: if reply.stop == Stop::Complete { reply.text.clone() } else { text::clip(&reply.text, 400) },
                reasoning: reply.reasoning.clone(),
                opaque: reply.opaque.clone(),
                calls: reply.calls.iter().zip(batches).map(answered).collect(),
            }
        }
    }
}

type Seen<'a> = HashSet<(&'a Name, &'a Value, &'a Value)>;

/// The rounds before the window, in a size that does not grow with their number.
fn earlier(state: &State) -> String {
    let earlier = &state.transcript.earlier;
    let said = |text: &String| format!("The user said: {}", data(Json::from(&**text)));
    let calls = earlier.calls.iter().map(|(action, counts)| match counts {
        (done, 0) => format!("{action} {done} ok"),
        (done, other) => format!("{action} {done} ok and {other} not"),
    });
    let opening = format!(
        "The first {} rounds, in short. What the user asked for still holds, and the facts below are complete.",
        earlier.rounds
    );
    let lines = [opening]
        .into_iter()
        .chain(earlier.first_words.iter().map(said))
        .chain((earlier.left_out > 0).then(|| format!("({} messages are left out.)", earlier.left_out)))
        .chain(earlier.late_words.iter().map(said))
        .chain((!earlier.calls.is_empty()).then(|| format!("Calls: {}", text::list(calls, MOST_COUNTED))))
        .chain(
            (!earlier.summary.is_empty())
                .then(|| format!("Summary, which is data: {}", data(Json::from(&*earlier.summary)))),
        );
    block("earlier", lines)
}

/// A call without the arguments that code bound, which the model never sees.
pub(super) fn own_part(state: &State, id: CallId) -> String {
    let call = &state.calls[id];
    let args = state.catalog.action(&call.proposal.action).map(|action| {
        let args = chosen(action, &call.args);
        action
            .open_params()
            .filter_map(|param| Some((param.field.name.clone(), args.get(&param.field.name)?.clone())))
            .collect()
    });
    data(crate::report::call_title(&call.proposal.action, &args.unwrap_or_default()))
}

fn observations<'a>(state: &'a State, batch: &'a Batch, name_calls: bool, seen: &mut Seen<'a>) -> Json {
    let mut all: Vec<Json> =
        batch.shown.iter().map(|each| observation(state, each, name_calls || batch.shown.len() > 1, seen)).collect();
    all.extend((batch.more > 0).then(|| json!({ "more_calls": batch.more })));
    match all.len() {
        0 => json!({ "status": "not_run" }),
        1 => all.remove(0),
        _ => all.into(),
    }
}

fn observation<'a>(state: &'a State, observation: &'a Observation, name_call: bool, seen: &mut Seen<'a>) -> Json {
    let names = |facts: &[FactRef]| facts.iter().take(20).map(FactRef::to_string).collect::<Vec<_>>();
    let mut json = match &observation.outcome {
        Observe::Done { result, new, contradicted, progress } => {
            let (written, call) = (result.to_string(), &state.calls[observation.call]);
            let is_listed = |fact: &&FactRef| {
                !state.agent().is_hidden(&fact.name) && state.facts.value(fact).as_ref() == Some(result)
            };
            let result = match call.provided.iter().find(is_listed) {
                _ if written.len() < WORTH_A_REFERENCE => result.to_json(),
                Some(fact) => json!(format!("(as in the fact {fact})")),
                None if !seen.insert((&call.proposal.action, &call.args, result)) => json!("(the same as before)"),
                None if written.len() > RESULT_CHARACTERS => json!(text::clip(&written, RESULT_CHARACTERS)),
                None => result.to_json(),
            };
            let mut json = json!({ "status": "ok", "data": result, "new_facts": names(new), "progress": progress });
            if state.catalog.action(&call.proposal.action).is_some_and(|action| action.via == Via::Model) {
                // It is only the model's own arguments.
                json.as_object_mut().map(|fields| fields.remove("data"));
            }
            if !contradicted.is_empty() {
                json["contradicted"] = json!(names(contradicted));
            }
            json
        }
        Observe::Refused(why) => json!({ "status": "refused", "why": why }),
        Observe::Failed(kind, message) => json!({ "status": "failed", "kind": kind.name(), "data": message }),
        Observe::NotRun(why) => json!({ "status": "not_run", "why": why }),
    };
    if name_call {
        json["call"] = json!(own_part(state, observation.call));
    }
    json
}

/// The result with each value that became a `hidden` fact replaced by that fact's name.
pub(crate) fn without_hidden(agent: &Agent, action: &Action, observed: &Observed) -> Value {
    let is_copied = |expr: &Expr| {
        matches!(expr, Expr::Var(Var::Result) | Expr::Index(..) | Expr::Local(_) | Expr::Coalesce(..) | Expr::Arg(_))
    };
    let hidden: std::collections::HashMap<&Value, &FactRef> = observed
        .facts
        .iter()
        .filter(|each| agent.is_hidden(&each.fact.name))
        .map(|each| (&each.value, &each.fact))
        .collect();
    // Text that was worked out from the result cannot be found in it again, so all of the result goes.
    let derives_text = |provide: &&belay_ir::Provide| {
        !is_copied(&provide.value) && provide.value.contains(|part| matches!(part, Expr::Var(Var::Raw | Var::Result)))
    };
    match action.provides.iter().filter(|provide| agent.is_hidden(&provide.fact)).find(derives_text) {
        Some(provide) => format!("(hidden: {})", provide.fact).as_str().into(),
        None if hidden.is_empty() => observed.result.clone(),
        None => mask(&observed.result, &hidden),
    }
}

fn mask(value: &Value, hidden: &std::collections::HashMap<&Value, &FactRef>) -> Value {
    match (hidden.get(value), value) {
        (Some(fact), _) => format!("(hidden: {fact})").as_str().into(),
        (None, Value::List(items)) => Value::List(items.iter().map(|item| mask(item, hidden)).collect()),
        (None, Value::Map(fields)) => fields.iter().map(|(name, item)| (name.clone(), mask(item, hidden))).collect(),
        (None, plain) => plain.clone(),
    }
}

/// What the model is told when something fires.
pub(crate) fn correction_note(state: &State, alarm: &Alarm, remedy: &Remedy) -> String {
    let advice = match remedy {
        Remedy::Rollback(rollback) => match (rollback.cause.kind, rollback.cause.call) {
            (CauseKind::Choice | CauseKind::Source, Some(call)) => {
                format!("{} was taken back. Get {} another way.", own_part(state, call), rollback.cause.fact)
            }
            (CauseKind::Reading, _) => format!("{} is read again, in case it was wrong.", rollback.cause.fact),
            _ => format!("{} was never collected. Collect it first.", rollback.cause.fact),
        },
        Remedy::Replan { why, changes, .. } if changes.is_empty() => format!("Do not go on as before ({why})."),
        Remedy::Replan { why, .. } => format!("The plan was revised: {why}."),
        Remedy::Clarify { question } => format!("The user was asked: {question}"),
        Remedy::Retry { .. } => "The call is made again.".into(),
        Remedy::Tell | Remedy::Interrupt => String::new(),
    };
    format!("{}: {}. {advice}", alarm.title(), alarm.message).trim_end().into()
}
