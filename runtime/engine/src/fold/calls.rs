//! The fold over the events of a call.

use belay_ir::time::Time;
use belay_ir::{Action, Due, FactRef, Signal, Value, Via, text};
use belay_policy::{Finding, Verdict};

use crate::error::Inconsistency;
use crate::fold::{books, evidence, lineage, recovery};
use crate::log::{Alarm, CallError, CallId, Chooser, ErrorKind, Event, Grounds, Observed, Proposal, Refusal, WaitsOn};
use crate::state::State;
use crate::state::calls::{Call, Page, Phase};
use crate::state::effect::Effect;
use crate::state::facts::{Arrival, Basis, Flaw, Seen};
use crate::state::inquiry::all_evidence;
use crate::state::paths::{Lasts, write_identity};
use crate::state::transcript::{CallOutcome, Observation, Turn};

pub(super) fn propose(state: &mut State, id: CallId, proposal: &Proposal) -> Result<(), Inconsistency> {
    let follows = match proposal.by {
        Chooser::Fallback(other) | Chooser::Retry(other) | Chooser::Reread(other) | Chooser::Undo(other) => Some(other),
        _ => None,
    };
    if id != state.calls.next_id() || follows.is_some_and(|other| other >= id) {
        return Err(Inconsistency::OutOfOrder(id));
    }
    state.calls.open.insert(id);
    state.calls.all.push(Call::new(proposal.clone(), state.now));
    // The fallback answers for the failure. If it fails too, that raises its own alarm.
    if let Chooser::Fallback(failed) = proposal.by {
        state.recovery.pending.retain(|alarm| alarm.call != Some(failed));
    }
    Ok(())
}

pub(super) fn apply(state: &mut State, id: CallId, event: &Event) -> Result<(), Inconsistency> {
    if !state.calls.open.contains(&id) {
        return Err(Inconsistency::NotOpen(id));
    }
    let catalog = state.catalog.clone();
    // A model may name an action that does not exist, and such a call can still be refused.
    let action = catalog.action(&state.calls[id].proposal.action).ok_or(Inconsistency::UnknownAction(id));
    match event {
        Event::Dropped { why, .. } => close(state, id, Phase::Dropped, CallOutcome::NotRun(why.clone())),
        Event::Refused { args, refusal, findings, behind, .. } => refused(state, id, args, *refusal, findings, behind),
        Event::ArgumentGiven { name, value, .. } => {
            let mut args = state.calls[id].arg_map().clone();
            args.insert(name.clone(), value.clone());
            state.passages.add_users(value);
            state.calls[id].args = args.into();
            state.round.note_progress();
        }
        Event::Sent { args, grounds, .. } => sent(state, id, action?, args, grounds),
        Event::Disproved { by_person: true, .. } => set_effect(state, id, Effect::DidNot),
        Event::Disproved { .. } => set_effect(state, id, state.calls[id].effect.last_attempt_disproved()),
        Event::Retrying { error, at, .. } => {
            let action = action?;
            state.calls[id].phase = Phase::Due(*at);
            note_error(state, action, error, false);
            // Any other write is tried again only when it is certain that it did not happen.
            if !action.is_repeatable() {
                set_effect(state, id, Effect::DidNot);
            }
            note_if_unknown(state, id);
        }
        Event::Throttled { until, .. } => state.calls[id].phase = Phase::Due(*until),
        Event::Polled { again, .. } => {
            answered(state, id, action?, *again);
            state.calls[id].is_between_polls = true;
        }
        Event::Paged { items, digest, next, .. } => {
            answered(state, id, action?, state.now);
            let bytes = items.iter().map(|item| item.to_string().len()).sum();
            state.calls[id].pages.push(Page {
                items: items.clone(),
                digest: digest.clone(),
                next: next.clone(),
                bytes,
            });
        }
        Event::Held { observed, .. } => {
            state.calls[id].phase = Phase::Held(observed.clone().into());
            evidence::note_hidden_of_call(state, id, Some(observed));
        }
        Event::OutcomeUnknown { error, .. } => {
            state.calls[id].phase = Phase::Unknown(error.clone());
            note_if_unknown(state, id);
        }
        Event::Succeeded { observed, .. } => succeeded(state, id, action?, observed),
        Event::Failed { error, took_effect, .. } => failed(state, id, action?, error, *took_effect),
        _ => {}
    }
    books::rebook(state, id);
    Ok(())
}

/// A request has worked, and the call needs another.
fn answered(state: &mut State, id: CallId, action: &Action, again: Time) {
    state.calls.tried_mut(&action.name).breaker.close();
    let call = &mut state.calls[id];
    (call.phase, call.attempts_answered) = (Phase::Due(again), call.attempts);
}

/// A call that pages keeps the arguments of its first request.
fn set_args(call: &mut Call, args: &Value) {
    if call.pages.is_empty() {
        call.args = args.clone();
    }
}

fn set_effect(state: &mut State, id: CallId, effect: Effect) {
    state.calls[id].effect = effect;
    if !effect.may_have_happened() {
        state.calls.unknown.remove(&id);
    }
}

fn note_if_unknown(state: &mut State, id: CallId) {
    if state.calls[id].effect.may_have_happened() {
        state.calls.unknown.insert(id);
    }
}

fn sent(state: &mut State, id: CallId, action: &Action, args: &Value, grounds: &Grounds) {
    // A write that is sent again keeps its arguments, as pages and polls do, so it still rests on what it first saw.
    if state.calls[id].attempts == 0 || (action.is_read() && !state.calls[id].goes_on(&state.facts)) {
        let lists = grounds.lists.iter().map(|(param, facts)| (param.clone(), state.facts.see(facts))).collect();
        state.calls[id].basis = Basis { values: state.facts.see(&grounds.values), lists };
        state.calls[id].guards = see_guards(state, action, grounds);
        state.calls[id].history_before = state.calls.history.len();
        state.calls[id].passed_over = passed_over(state, action, args);
    }
    // Whatever was asked about an earlier attempt is answered.
    state.wait.take_if(|wait| wait.on == WaitsOn::Outcome(id));
    let call = &mut state.calls[id];
    set_args(call, args);
    call.is_between_polls = false;
    if call.attempts == 0 {
        call.first_sent_at = state.now;
    }
    call.grounds = grounds.clone();
    call.sent_at = state.now;
    call.attempts += 1;
    call.phase = match action.via {
        _ if state.is_session => Phase::Elsewhere,
        Via::User(_) => Phase::Asking,
        Via::Agent(_) => Phase::Delegated,
        _ => Phase::InFlight,
    };
    if !action.is_read() {
        call.effect = call.effect.sent();
    }
    state.own_spending.action_calls += u64::from(call.attempts == 1);
    if call.attempts == 1 || (action.is_read() && call.attempts_answered == 0) {
        lineage::note_sent(state, id, action);
    }
    if state.is_session {
        note_if_unknown(state, id);
    }
    books::note_request(state, action);
    evidence::note_hidden_of_call(state, id, None);
}

fn see_guards(state: &State, action: &Action, grounds: &Grounds) -> Seen {
    if action.is_read() {
        // A copy of a whole keyed fact for each of its n reads would take n² room, so those are reviewed as they are.
        return state.facts.see(grounds.guards.iter().filter(|fact| !state.catalog.is_whole_map(fact)));
    }
    if !grounds.guards.is_empty() {
        return state.facts.see(&grounds.guards);
    }
    // A stored run may not have recorded them. They are at most what its conditions name.
    let agent = state.agent();
    let checkpoints = agent.checkpoints.iter().filter(|each| each.due == Due::BeforeAction(action.name.clone()));
    let conditions = action.constraints.iter().chain(checkpoints.flat_map(|checkpoint| &checkpoint.checks));
    let named = agent.mentioned(conditions.map(|condition| &condition.expr));
    state.facts.see(&Vec::from_iter(named.iter().map(FactRef::whole)))
}

/// Calls with other keys are no rivals, since their facts would stand side by side.
fn passed_over(state: &State, action: &Action, args: &Value) -> Vec<CallId> {
    let is_choice = action.is_read() && !action.is_closed() && action.provides.iter().any(|each| each.key.is_none());
    let refused =
        state.calls.tried.get(&action.name).filter(|_| is_choice).into_iter().flat_map(|tried| &tried.refused);
    refused.copied().filter(|id| state.calls[*id].args != *args).collect()
}

fn refused(state: &mut State, id: CallId, args: &Value, refusal: Refusal, findings: &[Finding], behind: &[FactRef]) {
    let reason = text::list(findings, 8);
    set_args(&mut state.calls[id], args);
    if state.is_session {
        state.calls[id].verdict = Some(Verdict { deny: findings.to_vec(), ..Verdict::default() }.into());
    }
    evidence::note_hidden_of_call(state, id, None);
    let denied = (Signal::Denied, ErrorKind::Denied);
    let failure = match refusal {
        Refusal::Unoffered => None,
        // A model is told and can do better. Code would only make the same call again.
        Refusal::Malformed if state.calls[id].proposal.by.is_told() => None,
        Refusal::Malformed => Some(((Signal::ActionFailed, ErrorKind::InvalidArgs), Lasts::UntilWrite)),
        Refusal::Condition => Some((denied, Lasts::UntilWrite)),
        Refusal::Policy => {
            Some((denied, Lasts::Denial { revision: state.caches.revision.clone(), clock: state.facts.clock }))
        }
        Refusal::Rejected => Some((denied, Lasts::UntilPerson)),
    };
    if let Some((signal, lasts)) = failure {
        fail_path(state, id, &reason, state.facts.see(behind), Some(lasts), signal);
    }
    if matches!(refusal, Refusal::Condition | Refusal::Policy) {
        let action = state.calls[id].proposal.action.clone();
        state.calls.tried_mut(&action).note_refused(id);
        state.calls[id].grounds.guards = behind.to_vec();
    }
    close(state, id, Phase::Refused(refusal, reason.clone()), CallOutcome::Refused(reason));
}

fn succeeded(state: &mut State, id: CallId, action: &Action, observed: &Observed) {
    took_effect(state, id, action);
    evidence::note_hidden_of_call(state, id, Some(observed));
    for fact in &observed.invalidates {
        evidence::mark(state, fact, &Flaw::Stale);
    }
    if matches!(state.calls[id].proposal.by, Chooser::Reread(_)) {
        recovery::compare_readings(state, observed);
    }
    lineage::note_result(state, id, action, &observed.result);
    state.books.open().successes.push((action.name.clone(), state.calls[id].args.clone()));
    let arrivals = evidence::provide(state, id, action, observed);
    let those = |wanted: Arrival| -> Vec<FactRef> {
        arrivals.iter().filter(|(_, arrival)| *arrival == wanted).map(|(fact, _)| fact.clone()).collect()
    };
    let (new, contradicted) = (those(Arrival::New), those(Arrival::Contradicts));
    let is_unseen = state.calls.seen_results.insert((action.name.clone(), observed.result.clone()));
    let progress = is_unseen || !new.is_empty() || !action.is_read() || matches!(action.via, Via::User(_));
    if progress {
        state.round.note_progress();
    }
    state.calls[id].provided = arrivals.into_iter().map(|(fact, _)| fact).collect();
    state.calls[id].undo = observed.undo.clone();
    state.calls[id].result = Some(observed.result.clone());
    close(state, id, Phase::Done, CallOutcome::Done { result: observed.result.clone(), new, contradicted, progress });
    if !observed.attachments.is_empty() && state.catalog.provenance(&action.name).hidden_parts.is_empty() {
        state.transcript.push(Turn::Attached { attachments: observed.attachments.clone(), by_user: false });
    }
}

fn took_effect(state: &mut State, id: CallId, action: &Action) {
    let (args, by) = (state.calls[id].args.clone(), state.calls[id].proposal.by);
    let is_new_write = !action.is_read() && !by.is_undo();
    if let Chooser::Undo(original) = by {
        recovery::undone(state, original);
    }
    if !action.is_read() {
        set_effect(state, id, Effect::Happened);
    }
    state.calls.writes += u32::from(is_new_write);
    if !action.is_read() && state.agent().research.is_some() {
        evidence::mark(state, &all_evidence(), &Flaw::Stale);
    }
    let tried = state.calls.tried_mut(&action.name);
    tried.breaker.close();
    tried.successes += 1;
    tried.note_settled(&args);
    tried.path(&args).done = (!by.is_undo()).then_some(id);
    if is_new_write {
        tried.made.insert(write_identity(action, &args), id);
    } else if by.is_undo() {
        tried.made.remove(&write_identity(action, &args));
    }
}

fn failed(state: &mut State, id: CallId, action: &Action, error: &CallError, has_taken_effect: bool) {
    let call = &state.calls[id];
    let mut behind = state.facts.see(call.grounds.read().chain(&call.grounds.lacked));
    // A fact that has expired meanwhile opens no new way by being read again with the same value.
    for (fact, value) in behind.iter_mut().filter(|(_, value)| value.is_none()) {
        *value = call.basis.values.iter().find(|(seen, _)| seen == fact).and_then(|(_, then)| then.clone());
    }
    let args = call.args.clone();
    // Code does not send a write again that the server saw. A model may, if it was only turned away for now.
    let is_put_off = error.kind == ErrorKind::RateLimited && call.proposal.by.is_told();
    let may_try_again = error.kind.is_transient() && (action.is_repeatable() || is_put_off);
    note_error(state, action, error, true);
    lineage::note_failure(state, action, &error.message);
    state.calls[id].error = Some(error.clone());
    if has_taken_effect {
        state.books.open().successes.push((action.name.clone(), args.clone()));
        took_effect(state, id, action);
        // Its facts are missing, so a second call with other arguments would look like progress.
        let lasts = if state.is_conversation() { Lasts::UntilPerson } else { Lasts::Retracted };
        let reason = format!("{} took effect, but its result is lost: {}", state.title(id), error.message);
        let failure = recovery::failure(state, reason, Seen::new(), lasts, id);
        state.calls.tried_mut(&action.name).barred = Some(failure);
    } else if !error.kind.is_transient() {
        state.calls.tried_mut(&action.name).note_settled(&args);
    }
    let lasts = (!may_try_again).then_some(Lasts::UntilWrite);
    fail_path(state, id, &error.to_string(), behind, lasts, (Signal::ActionFailed, error.kind));
    let phase = if has_taken_effect { Phase::Done } else { Phase::Failed(error.clone()) };
    close(state, id, phase, CallOutcome::Failed(error.kind, error.message.clone()));
}

fn note_error(state: &mut State, action: &Action, error: &CallError, is_last: bool) {
    if error.kind.is_transient() {
        state.calls.tried_mut(&action.name).breaker.note_failure(is_last, state.now, error.not_before);
    }
}

/// Raises the alarm and, given how long that lasts, keeps the same call from being made again.
fn fail_path(
    state: &mut State,
    id: CallId,
    reason: &str,
    behind: Seen,
    lasts: Option<Lasts>,
    (signal, kind): (Signal, ErrorKind),
) {
    let call = &state.calls[id];
    if call.proposal.by.is_correction() {
        return;
    }
    let (action, args) = (call.proposal.action.clone(), call.args.clone());
    let alarm = Alarm {
        facts: behind.iter().map(|(fact, _)| fact.clone()).collect(),
        call: Some(id),
        kind: Some(kind),
        step: call.proposal.step.clone(),
        ..Alarm::new(signal, Some(&action), reason.into())
    };
    state.recovery.raise(alarm.signed(&args));
    if let Some(lasts) = lasts {
        let failure = recovery::failure(state, reason.into(), behind, lasts, id);
        let failures = &mut state.calls.tried_mut(&action).failing(&args).failures;
        failures.retain(|earlier| earlier.behind != failure.behind || earlier.lasts == Lasts::Retracted);
        failures.push(failure);
    }
}

fn close(state: &mut State, id: CallId, phase: Phase, outcome: CallOutcome) {
    state.calls.open.remove(&id);
    if state.calls[id].effect.may_have_happened() {
        set_effect(state, id, Effect::DidNot);
    }
    if let Some(sub) = state.subs.remove(&id) {
        state.own_spending = state.own_spending.plus(sub.spent().without_time());
        state.hidden.extend(&sub.hidden);
    }
    if matches!(phase, Phase::Done | Phase::Failed(_)) {
        state.calls.history.push(id);
    }
    let writes = state.calls.writes;
    let call = &mut state.calls[id];
    call.phase = phase;
    call.pages = Vec::new();
    call.writes = writes;
    call.turn = state.person.turn;
    let slot = if let Chooser::Model(slot) = state.calls.first_chooser(id) { slot } else { None };
    state.transcript.observe(slot, Observation { call: id, outcome });
    note_for_funnel(state, id);
    recovery::call_closed(state, id);
}

fn note_for_funnel(state: &mut State, id: CallId) {
    let call = &state.calls[id];
    if call.phase == Phase::Done && call.proposal.by.is_told() {
        state.funnel.needs.clear();
    }
    if let Some((worked, least)) = call.worked().zip(state.catalog.agent().funnel.min_success) {
        let last = state.funnel.outcomes.entry(call.proposal.action.clone()).or_default();
        last.push_front(worked);
        last.truncate(least.calls as usize);
    }
}
