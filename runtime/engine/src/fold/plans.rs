//! The fold over plans, checkpoints and supervision.

use belay_ir::Signal;

use crate::error::Inconsistency;
use crate::log::{Alarm, Event};
use crate::state::State;
use crate::state::plan::{Draft, Passed};

pub(super) fn apply(state: &mut State, event: &Event) -> Result<(), Inconsistency> {
    let plan = &mut state.plan;
    match event {
        Event::PlanDrafted { plan: drafted, verified } => {
            plan.draft = Some(Draft { plan: drafted.clone(), verified: *verified, id: state.events });
        }
        Event::PlanVerified { .. } => plan.draft.as_mut().ok_or(Inconsistency::Missing("draft"))?.verified = true,
        Event::PlanRejected { issues } => {
            plan.rejected = plan.draft.take().map(|draft| draft.plan);
            plan.issues = issues.clone();
            plan.rejections += 1;
            state.recovery.trial = None;
        }
        Event::PlanSkipped { template } => {
            plan.skipped.insert(*template);
        }
        Event::Planned { plan: settled, .. } => {
            plan.is_settled = true;
            plan.current = settled.clone();
            plan.draft = None;
            plan.rejected = None;
        }
        Event::PlannedFor { gap } => plan.made_for = Some(gap.clone()),
        Event::CheckpointDue { name } => {
            plan.armed.insert(name.clone());
            plan.due_at.insert(name.clone(), state.round.number);
        }
        Event::CheckpointPassed { name, read } => {
            let passed = Passed {
                calls: state.calls.next_id(),
                seen: state.facts.see(read),
                writes: state.calls.writes,
                refutations: state.recovery.refutations,
            };
            plan.armed.remove(name);
            plan.passed.insert(name.clone(), passed);
        }
        Event::Supervised { drift } => {
            plan.supervised = state.round.number;
            // One drift after another climbs the ladder. A clean check in between starts it again.
            match drift {
                None => plan.times_on_track += 1,
                Some(why) => {
                    let step = state.round.steps.first().cloned();
                    let alarm = Alarm { step, ..Alarm::new(Signal::Drift, None, why.clone()) };
                    state.recovery.raise(alarm.signed(plan.times_on_track));
                }
            }
        }
        _ => {}
    }
    Ok(())
}
