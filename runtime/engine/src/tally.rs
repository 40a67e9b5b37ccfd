//! What is counted of a run to evaluate it.

use std::collections::BTreeSet;

use belay_ir::{Name, Value};
use serde_json::{Value as Json, json};

use crate::Run;
use crate::correct::is_users_change;
use crate::log::{Chooser, Event, Record, Remedy};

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

impl Run {
    /// `records` are this run's.
    pub fn tally(&self, records: &[Record]) -> Tally {
        let (state, mut tally, mut executed) = (&self.state, Tally::default(), BTreeSet::new());
        for record in records {
            match &record.event {
                Event::Planned { plan: Some(plan), .. } if tally.planned_steps == 0 => {
                    tally.planned_steps = plan.steps.len()
                }
                Event::Round { steps, .. } => executed.extend(steps),
                Event::Corrected { alarm, .. } => tally.is_corrected_by_user |= is_users_change(alarm.signal),
                _ => {}
            }
        }
        let own = || state.course.corrections.iter().filter(|made| !is_users_change(made.alarm.signal));
        let troubled: BTreeSet<&Name> = own().flat_map(|made| &made.alarm.step).collect();
        let steps = state.plan_progress(&state.standing().needs).steps;
        let done = || steps.iter().filter(|each| each.done).map(|each| &each.step.name);
        let undoing = own().filter_map(|made| match &made.remedy {
            Remedy::Rollback(rollback) => {
                let call = rollback.cause.call.map(|id| state.calls[id].title());
                Some((&made.alarm.signature, format!("{:?} {} {call:?}", rollback.cause.kind, rollback.cause.fact)))
            }
            Remedy::Replan { scope, .. } => Some((&made.alarm.signature, scope.to_string())),
            _ => None,
        });
        let mut seen = BTreeSet::new();
        let chosen = state.history.iter().map(|id| &state.calls[*id]).filter(|call| {
            !matches!(call.proposal.by, Chooser::Retry(_) | Chooser::Reread(_) | Chooser::Undo(_) | Chooser::Probe)
        });
        Tally {
            final_steps: steps.len(),
            done_steps: done().count(),
            executed_steps: executed.len(),
            clean_steps: done().filter(|step| executed.contains(step) && !troubled.contains(step)).count(),
            has_stumbled: own().next().is_some(),
            has_oscillated: undoing.into_iter().any(|each| !seen.insert(each)),
            calls: chosen.map(|call| (call.proposal.action.clone(), call.args.clone())).collect(),
            seconds: state.spent().time.to_std().as_secs_f64(),
            ..tally
        }
    }

    /// What was said and returned in the window, and the facts. It holds only what the run's own model may see.
    pub fn for_a_judge(&self) -> (Vec<String>, Json) {
        let state = &self.state;
        let shown =
            state.facts.iter().filter(|(fact, entry)| entry.is_usable() && !state.agent().is_hidden(&fact.name));
        let facts = shown.map(|(fact, entry)| (fact.to_string(), json!(entry.value.to_json()))).collect();
        (crate::prompt::told(state, &state.transcript.turns), facts)
    }
}
