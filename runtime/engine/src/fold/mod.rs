//! The fold: how each event changes the state. It is the same for a live run, a resumed one and a replay.

mod approvals;
mod books;
mod calls;
mod evidence;
mod lineage;
mod models;
mod person;
mod plans;
mod recovery;
mod research;

use belay_ir::time::{Duration, Time};
use belay_ir::{FactRef, Value};
use belay_policy::{Finding, Stage};

use crate::error::Inconsistency;
use crate::log::{CallId, Event, Status, Withheld};
use crate::state::State;
use crate::state::facts::Flaw;
use crate::state::lineage::Lineage;
use crate::state::round::Round;
use crate::state::transcript::{Transcript, Turn};

pub(crate) fn apply(state: &mut State, at: Time, event: &Event) -> Result<(), Inconsistency> {
    use Event as E;
    tick(state, at, event);
    match event {
        E::Started { run, principal, given, experience, has_client, is_session, .. } => {
            state.run = run.clone();
            state.principal = principal.clone();
            (state.has_client, state.is_session) = (*has_client, *is_session);
            state.plan.experience = experience.clone();
            evidence::set_defaults(state);
            for (fact, value) in given {
                evidence::set_given(state, fact, value);
            }
        }
        E::Admitted => state.admitted = true,
        E::Resumed => resume(state),
        E::Waiting { wait, others } => {
            lineage::note_asked(state, [wait].into_iter().chain(others));
            (state.other_waits, state.requested) = (others.clone(), None);
            state.status = Status::Waiting;
            state.wait = Some(wait.clone());
        }
        E::Achieved { output } => {
            state.ending.output = Some(output.clone());
            state.ending.reply = None;
            state.recovery.pending.clear();
        }
        E::Ended { status, reason, reply } => {
            state.status = *status;
            state.ending.reason = reason.clone();
            (state.ending.reply, state.ending.is_reply_outdated) = (reply.clone(), false);
            state.wait = None;
            (state.other_waits, state.requested) = (Vec::new(), None);
            state.consult = None;
        }
        E::Verdict { revision, verdict, stage, .. } => {
            if let Some(id) = state.requested.filter(|id| *id < state.calls.next_id() && *stage != Stage::Model) {
                state.calls[id].verdict = Some(verdict.clone().into());
            }
            state.caches.revision = revision.clone();
            note_lacks(state, &verdict.deny);
        }
        E::ApprovalAsked { .. } | E::ApprovalAnswered { .. } | E::Amended { .. } => approvals::apply(state, event)?,
        E::Requested { call } => {
            (state.requested, state.last_requested) = (*call, *call);
            state.baseline = state.spent();
            state.transcript = Transcript::for_client();
        }
        E::Round { .. } => begin_round(state, event),
        E::Told { text } => state.transcript.push(Turn::Note(text.clone())),
        E::Research { step } => research::apply(state, step)?,
        E::Scored { judgement, score, reason } => {
            let Value::Number(score) = score else { return Err(Inconsistency::BadScore) };
            state.scores.insert(judgement.clone(), (*score, reason.clone()));
        }
        E::Expired { facts } => {
            for fact in facts {
                evidence::mark(state, fact, &Flaw::Stale);
            }
        }
        E::Recalled { facts } => {
            for memory in facts {
                evidence::set_from_memory(state, memory);
            }
        }
        E::Doubted { facts } => recovery::discard(state, facts),
        E::Remembered { facts, forgotten } => {
            state.memorized.extend(facts.iter().map(|memory| (memory.fact.clone(), Some(memory.value.clone()))));
            state.memorized.extend(forgotten.iter().map(|fact| (fact.clone(), None)));
        }
        E::Sub { call, event } => apply(sub_agent(state, *call, at)?, at, event)?,
        E::Signed { .. } | E::Learned { .. } | E::Traced { .. } => {}
        E::MessageNamed { id } => drop(state.person.message_ids.insert(id.clone())),

        E::PrincipalChanged { .. }
        | E::Message { .. }
        | E::MessageSorted { .. }
        | E::Attached { .. }
        | E::Claimed { .. }
        | E::ClaimSettled { .. }
        | E::NewTask { .. }
        | E::Said { .. }
        | E::SaidAside { .. }
        | E::UserSet { .. }
        | E::Disputed { .. }
        | E::ConstraintAdded { .. }
        | E::ConstraintDropped { .. } => person::apply(state, event),

        E::ModelWanted { .. }
        | E::ProfilesRuledOut { .. }
        | E::ModelAsked { .. }
        | E::ModelReplied { .. }
        | E::ModelFailed { .. }
        | E::ModelSkipped { .. }
        | E::Ranked { .. }
        | E::Shortlisted { .. }
        | E::Widened { .. }
        | E::Excerpted { .. }
        | E::Summarized { .. } => models::apply(state, event)?,

        E::Proposed { call, proposal } => calls::propose(state, *call, proposal)?,
        E::Refused { call, findings, .. } => {
            note_lacks(state, findings);
            calls::apply(state, *call, event)?;
        }
        E::ArgumentGiven { call, .. }
        | E::Dropped { call, .. }
        | E::Sent { call, .. }
        | E::Disproved { call, .. }
        | E::Retrying { call, .. }
        | E::Throttled { call, .. }
        | E::Polled { call, .. }
        | E::Paged { call, .. }
        | E::Held { call, .. }
        | E::Succeeded { call, .. }
        | E::Failed { call, .. }
        | E::OutcomeUnknown { call, .. } => calls::apply(state, *call, event)?,

        E::PlanDrafted { .. }
        | E::PlanVerified { .. }
        | E::PlanRejected { .. }
        | E::PlanSkipped { .. }
        | E::Planned { .. }
        | E::PlannedFor { .. }
        | E::CheckpointDue { .. }
        | E::CheckpointPassed { .. }
        | E::Supervised { .. } => plans::apply(state, event)?,

        E::Corrected { .. }
        | E::ReplanBegan { .. }
        | E::RungSpent { .. }
        | E::Probing { .. }
        | E::WritesReviewed { .. }
        | E::ReadsReviewed { .. }
        | E::UndoneByHand { .. }
        | E::Restored { .. } => recovery::apply(state, event)?,
    }
    Ok(())
}

/// Counts an event and the time up to it.
pub(crate) fn tick(state: &mut State, at: Time, event: &Event) {
    if *event != Event::Resumed {
        pass_time(state, at);
    }
    state.now = state.now.max(at);
    state.events += 1;
}

pub(crate) fn pass_time(state: &mut State, until: Time) {
    // A poll has a limit of its own.
    if state.status == Status::Running && until > state.now && state.sleeps_until().is_none() {
        let spent = &mut state.own_spending.time;
        *spent = Duration(spent.0.saturating_add(until.since(state.now).0));
    }
    state.now = state.now.max(until);
}

/// The state of a call's sub-agent, which is made when its first event comes.
pub(crate) fn sub_agent(state: &mut State, call: CallId, at: Time) -> Result<&mut State, Inconsistency> {
    if !state.subs.contains_key(&call) {
        let catalog = state.action_of(call).and_then(|action| state.catalog.sub_agent(action));
        let mut sub = State::new(catalog.ok_or(Inconsistency::NoSubAgent(call))?, at);
        sub.hidden = state.hidden.clone();
        (sub.books, sub.passages) = (state.books.clone(), state.passages.clone());
        let given = state.calls[call].choices.iter().map(|(name, choice)| {
            let mut lineage = Lineage::default();
            lineage.add_choice(choice, None);
            (name.clone(), lineage)
        });
        sub.inherited = Some(given.collect());
        state.subs.insert(call, sub);
    }
    state.subs.get_mut(&call).ok_or(Inconsistency::NoSubAgent(call))
}

fn resume(state: &mut State) {
    match state.status {
        Status::Finished => state.baseline = state.spent(),
        // A person has looked at it, and may have mended whatever failed.
        Status::Interrupted => {
            state.person.turn += 1;
            state.round.note_progress();
            for tried in state.calls.tried.values_mut() {
                tried.breaker.close();
            }
            state.recovery.has_corrected = false;
            state.recovery.undo_failed = None;
        }
        _ => {}
    }
    state.status = Status::Running;
    state.ending.reason = None;
    state.ending.new_task = None;
}

fn begin_round(state: &mut State, event: &Event) {
    let Event::Round { number, steps, gap, offered, withheld: changes, as_before, unrecalled } = event else { return };
    let mut withheld = if *as_before > 0 { std::mem::take(&mut state.round.withheld) } else { Default::default() };
    for action in offered {
        withheld.remove(action);
    }
    withheld.extend(changes.iter().map(|each| (each.action.clone(), each.clone())));
    state.transcript.begin_round(*number, state.catalog.agent(), &state.calls);
    state.round = Round {
        number: *number,
        steps: steps.clone(),
        gap: gap.clone(),
        offered: offered.clone(),
        has_more: *unrecalled > 0 || withheld.values().any(|each| each.rule == Withheld::SHORTLIST),
        withheld,
        by_model: false,
        reasked: false,
        first_call: state.calls.next_id(),
        idle: state.round.idle + 1,
        advances: state.round.advances,
    };
    state.own_spending.rounds += 1;
    state.recovery.has_corrected = false;
}

fn note_lacks(state: &mut State, findings: &[Finding]) {
    let lacked = findings.iter().flat_map(|finding| &finding.lacks);
    state.lacked.extend(lacked.map(|fact| FactRef { name: fact.name.clone(), key: fact.key.clone() }));
}
