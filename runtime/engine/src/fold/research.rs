//! The fold over an open question.

use belay_ir::{FactRef, Research};

use crate::error::Inconsistency;
use crate::fold::evidence;
use crate::log::ResearchStep;
use crate::model::ModelReply;
use crate::state::State;
use crate::state::facts::Flaw;
use crate::state::inquiry::{Inquiry, all_evidence, answer, evidence_for};
use crate::state::transcript::Turn;

pub(super) fn apply(state: &mut State, step: &ResearchStep) -> Result<(), Inconsistency> {
    if let ResearchStep::Asked { question } = step {
        ask(state, question);
    }
    let clock = state.facts.changed_at(Research::EVIDENCE);
    let inquiry = state.inquiry.as_mut().ok_or(Inconsistency::Missing("question"))?;
    match step {
        ResearchStep::Asked { .. } => {}
        ResearchStep::Chatted => (inquiry.is_chat, inquiry.wants_plan) = (true, false),
        ResearchStep::Planned { goal, needs } => {
            (inquiry.goal, inquiry.needs) = (goal.clone(), needs.clone());
            (inquiry.wants_plan, inquiry.rejections) = (false, 0);
            inquiry.issues.clear();
            // What was read for the last plan may hold evidence for this one.
            (inquiry.read, inquiry.verification, inquiry.verified_at) = (inquiry.begun, None, None);
            note_gain(state);
        }
        ResearchStep::PlanRejected { issues } => {
            inquiry.issues.extend(issues.iter().cloned());
            inquiry.rejections += 1;
        }
        ResearchStep::Found { question, evidence, call, rests_on } => {
            inquiry.is_replanned_in_vain = false;
            state.calls.get(*call).ok_or(Inconsistency::NoSuchCall(*call))?;
            evidence::set_found(state, &evidence_for(question), evidence, *call, rests_on);
            note_gain(state);
        }
        ResearchStep::Verified { read, finding } => {
            inquiry.is_rereading = *read == inquiry.read && !finding.refused.is_empty() && !inquiry.is_rereading;
            if !inquiry.is_rereading {
                inquiry.excerpts.clear();
            }
            inquiry.read = (*read).min(state.calls.history.len());
            inquiry.verification = Some(finding.clone());
            inquiry.verified_at = (!finding.is_early).then_some(clock);
        }
        ResearchStep::Replanning { why } => {
            (inquiry.wants_plan, inquiry.is_replanned_in_vain, inquiry.issues) = (true, true, vec![why.clone()]);
            state.own_spending.replans += 1;
        }
        ResearchStep::Answered { answer: value, rests_on } => {
            evidence::set_derived(state, &answer(), value, rests_on);
            let text = value.get("text").map(|text| text.to_text()).unwrap_or_default();
            note_reply(state, text);
        }
        ResearchStep::Unanswered { why } => {
            start_over(state);
            note_reply(state, why.clone());
        }
    }
    Ok(())
}

/// A new question. In a conversation the last one's evidence stays. Elsewhere the last one was asked in error.
pub(super) fn ask(state: &mut State, question: &str) {
    let is_corrected = state.inquiry.is_some() && !state.is_conversation();
    if is_corrected {
        evidence::mark(state, &all_evidence(), &Flaw::Stale);
    }
    let refuted = state.inquiry.take().map(|last| last.refuted).unwrap_or_default();
    let begun = if state.is_conversation() { state.calls.history.len() } else { 0 };
    state.inquiry = Some(Inquiry {
        question: question.into(),
        wants_plan: true,
        begun,
        read: begun,
        first_source: if is_corrected { state.calls.next_id() } else { 0 },
        refuted,
        ..Inquiry::default()
    });
    evidence::mark(state, &answer(), &Flaw::Stale);
    note_gain(state);
}

/// The user has refuted these facts.
pub(super) fn disputed(state: &mut State, facts: &[FactRef]) {
    let Some(inquiry) = &mut state.inquiry else { return };
    let entries =
        facts.iter().filter(|fact| &*fact.name == Research::EVIDENCE).filter_map(|fact| state.facts.get(fact));
    inquiry.refuted.extend(entries.map(|entry| entry.value.clone()));
    if state.facts.get(&answer()).is_some_and(|answer| answer.dirty && answer.flaw.is_none()) {
        state.person.owed_reply = true;
    }
    start_over(state);
}

/// Someone has looked at the question, so it gets its tries again.
fn start_over(state: &mut State) {
    if let Some(inquiry) = &mut state.inquiry {
        (inquiry.rejections, inquiry.is_replanned_in_vain, inquiry.verified_at) = (0, false, None);
    }
    note_gain(state);
}

fn note_gain(state: &mut State) {
    state.round.note_progress();
    if let Some(inquiry) = &mut state.inquiry {
        (inquiry.gained_in, inquiry.gained_before) = (state.round.number, state.calls.next_id());
    }
}

/// A later question may follow on from it.
fn note_reply(state: &mut State, text: String) {
    if state.is_conversation() {
        state.transcript.push(Turn::Model(ModelReply { text, ..ModelReply::default() }, Vec::new()));
    }
}
