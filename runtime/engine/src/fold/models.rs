//! The fold over the questions that are put to a model.

use std::collections::BTreeSet;

use belay_ir::time::Duration;
use belay_ir::{Name, Value};

use crate::error::Inconsistency;
use crate::fold::books;
use crate::log::{Event, Task, Withheld};
use crate::model::{ModelReply, Stop};
use crate::state::State;
use crate::state::round::Consult;
use crate::state::transcript::{Batch, Turn};

/// An embedding service that has failed is not waited for again at once.
const EMBEDDING_REST: Duration = Duration::seconds(60);
/// After this many turns, the history costs more to send again than a few tools that are not offered.
const WORTH_CACHING: usize = 6;
const NOT_WANTED: Inconsistency = Inconsistency::Missing("question for a model");

pub(super) fn apply(state: &mut State, event: &Event) -> Result<(), Inconsistency> {
    match event {
        Event::ModelWanted { task, complaint } => {
            if *task == Task::Decide {
                state.funnel.first_decision.get_or_insert(state.calls.next_id());
                list_tools(state);
            }
            state.person.spoke_meanwhile &= !matches!(task, Task::Decide | Task::Aside);
            state.round.by_model |= *task == Task::Decide;
            state.round.reasked |= *task == Task::Decide && complaint.is_some();
            state.consult = Some(Consult {
                id: state.events,
                task: task.clone(),
                complaint: complaint.clone(),
                attempts: 0,
                profile: Default::default(),
                failures: Default::default(),
                has_overflowed: false,
                due: Some(state.now),
            });
        }
        Event::ProfilesRuledOut { profiles } => {
            let consult = state.consult.as_mut().ok_or(NOT_WANTED)?;
            consult.failures.extend(profiles.iter().map(|profile| (profile.clone(), Consult::RULED_OUT)));
        }
        Event::ModelAsked { profile, .. } => {
            let consult = state.consult.as_mut().ok_or(NOT_WANTED)?;
            consult.due = None;
            consult.attempts += 1;
            consult.profile = profile.clone();
            state.own_spending.model_calls += 1;
        }
        Event::ModelReplied { reply } => replied(state, reply)?,
        Event::ModelFailed { retry_at: None, .. } => state.consult = None,
        Event::ModelFailed { retry_at, error } => {
            let consult = state.consult.as_mut().ok_or(NOT_WANTED)?;
            consult.failures.insert(consult.profile.clone(), consult.failures_after(error));
            consult.due = *retry_at;
            consult.has_overflowed |= error.overflow;
            if let Some(tokens) = error.prompt_tokens {
                let least = state.funnel.refused_prompts.entry(consult.profile.clone()).or_insert(tokens);
                *least = tokens.min(*least);
            }
        }
        Event::ModelSkipped { .. } => {
            let skipped = state.consult.take();
            // If the model never had its turn, the round is not one without progress.
            if skipped.is_some_and(|consult| consult.task == Task::Decide && consult.is_in_flight()) {
                state.round.idle = state.round.idle.saturating_sub(1);
            }
        }
        Event::Ranked { query, nearest, trouble } => {
            state.funnel.ranked_for = query.clone();
            state.funnel.nearest = nearest.iter().cloned().collect();
            state.funnel.rests_until = trouble.as_ref().map(|_| state.now.after(EMBEDDING_REST));
        }
        Event::Shortlisted { key, actions } => {
            state.funnel.listed_for = key.clone();
            state.funnel.shortlist = actions.clone();
        }
        Event::Widened { need } => state.funnel.needs.push(need.clone()),
        Event::Excerpted { slot, text } => {
            state.transcript.excerpt(*slot, text);
            if state.calls.seen_results.insert((Name::default(), text.as_str().into())) {
                state.round.note_progress();
            }
            if let Some(inquiry) = &mut state.inquiry {
                inquiry.excerpts.push(text.clone());
            }
        }
        Event::Summarized { text } => {
            let earlier = &mut state.transcript.earlier;
            earlier.unsummarized.clear();
            if let Some(text) = text {
                earlier.summary.clone_from(text);
            }
        }
        _ => {}
    }
    Ok(())
}

/// A provider caches a prompt from its tools on, so the last list stands if it has all that is offered. What is in it
/// and not offered is refused like any other such call. What a policy withholds is never listed.
fn list_tools(state: &mut State) {
    let (round, tools) = (&state.round, &state.funnel.tools);
    let (offered, listed) = (BTreeSet::from_iter(&round.offered), BTreeSet::from_iter(tools));
    let may_stay = |name: &&Name| {
        let is_routine = |each: &Withheld| each.at.is_none() && each.rule != Withheld::SHORTLIST;
        state.transcript.lines.len() >= WORTH_CACHING && round.withheld.get(*name).is_some_and(is_routine)
    };
    if !(offered.is_subset(&listed) && listed.difference(&offered).all(may_stay)) {
        state.funnel.tools = round.offered.clone();
    }
}

fn replied(state: &mut State, reply: &ModelReply) -> Result<(), Inconsistency> {
    let consult = state.consult.take().ok_or(NOT_WANTED)?;
    books::note_model(state, reply);
    let spent = &mut state.own_spending;
    spent.tokens = spent.tokens.saturating_add(reply.tokens);
    if let Value::Number(cost) = reply.cost {
        spent.cost = spent.cost.saturating_add(cost);
    }
    let is_empty = reply.text.trim().is_empty() && reply.calls.is_empty();
    if consult.task == Task::Decide && !is_empty && reply.stop != Stop::Refused {
        let batches = reply.calls.iter().map(|_| Batch::default()).collect();
        state.transcript.push(Turn::Model(reply.clone(), batches));
    }
    Ok(())
}
