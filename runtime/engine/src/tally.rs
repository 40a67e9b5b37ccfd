//! What is counted of a run to evaluate it.

use std::collections::BTreeSet;

use belay_ir::{Name, Value};
use serde_json::Value as Json;

use crate::disclosure::Disclosure;
use crate::log::{Chooser, Event, Record, Remedy};
use crate::prompt::history;
use crate::query::progress::Progress;
use crate::state::State;
use crate::state::plan::Made;

#[derive(Debug, Default)]
pub struct Tally {
    /// The steps of the first plan, and of the last with those of them that are done.
    pub planned_steps: usize,
    pub final_steps: usize,
    pub done_steps: usize,
    /// The steps that had a round, and those of them that are done and needed no correction.
    pub executed_steps: usize,
    pub clean_steps: usize,
    pub is_corrected_by_user: bool,
    /// It needed a correction that no user caused.
    pub has_stumbled: bool,
    /// The same correction was made twice for the same failure and cause.
    pub has_oscillated: bool,
    /// Each call that was made, in order, but for those that only repeat or reverse another.
    pub calls: Vec<(Name, Value)>,
    /// Without the time spent waiting for a person.
    pub seconds: f64,
}

impl Tally {
    pub(crate) fn of(state: &State, records: &[Record]) -> Self {
        let mut tally = Self::default();
        let mut executed = BTreeSet::new();
        for record in records {
            match &record.event {
                Event::Planned { plan: Some(plan), .. } if tally.planned_steps == 0 => {
                    tally.planned_steps = plan.steps.len()
                }
                Event::Round { steps, .. } => executed.extend(steps),
                Event::Corrected { alarm, .. } => tally.is_corrected_by_user |= alarm.is_users_change(),
                _ => {}
            }
        }
        let own: Vec<&Made> = state.recovery.corrections.iter().filter(|made| !made.alarm.is_users_change()).collect();
        let corrected: BTreeSet<&Name> = own.iter().flat_map(|made| &made.alarm.step).collect();
        let progress = Progress::of(state);
        let calls = state.calls.history.iter().map(|id| &state.calls[*id]);
        let chosen =
            calls.filter(|call| !call.proposal.by.is_correction() && !matches!(call.proposal.by, Chooser::Retry(_)));
        Self {
            final_steps: progress.steps.len(),
            done_steps: progress.done().count(),
            executed_steps: executed.len(),
            clean_steps: progress.done().filter(|step| executed.contains(step) && !corrected.contains(step)).count(),
            has_stumbled: !own.is_empty(),
            has_oscillated: has_oscillated(state, &own),
            calls: chosen.map(|call| (call.proposal.action.clone(), call.args.clone())).collect(),
            seconds: state.spent().time.to_std().as_secs_f64(),
            ..tally
        }
    }
}

fn has_oscillated(state: &State, corrections: &[&Made]) -> bool {
    let mut seen = BTreeSet::new();
    for made in corrections {
        let what = match &made.remedy {
            Remedy::Rollback(rollback) => {
                let call =
                    rollback.cause.call.map(|id| &state.calls[id]).map(|call| (&call.proposal.action, &call.args));
                format!("{:?} {} {call:?}", rollback.cause.kind, rollback.cause.fact)
            }
            Remedy::Replan { scope, .. } => scope.to_string(),
            _ => continue,
        };
        if !seen.insert((&made.alarm.signature, what)) {
            return true;
        }
    }
    false
}

pub(crate) fn for_a_judge(shown: Disclosure) -> (Vec<String>, Json) {
    let usable = shown.state.facts.iter().filter(|(fact, entry)| entry.is_usable() && !shown.hides(&fact.name));
    let facts =
        usable.map(|(fact, entry)| (shown.fact_ref(fact).to_string(), shown.fact(fact, &entry.value).to_json()));
    (history::as_lines(shown, shown.state.transcript.turns()), facts.collect())
}
