//! Which corrections an event has, and the first of them that has something left to try.

use belay_ir::{Correction, Reach, Signal, Trigger, Value, Var};

use crate::journal::{Flow, Journal};
use crate::log::{Alarm, Chooser, ErrorKind, Remedy};
use crate::query::examine::chosen;
use crate::query::shortfall::missed_by_every_choice;
use crate::recovery::causes::reads_the_world;
use crate::recovery::rung::Rung;
use crate::recovery::{alarms, memory, replan, rollback};
use crate::state::State;
use crate::state::calls::Phase;
use crate::state::view::View;

/// How often `retry` is used for one failure.
const MAX_RETRIES: u32 = 3;

/// Makes the first correction that has something to try. `None` if the run just goes on.
pub(crate) fn correct(journal: &mut Journal, alarm: &Alarm) -> Option<Flow> {
    if let Some(flow) = memory::doubt(journal, alarm) {
        return Some(flow);
    }
    let error = [(Var::Error, error_of(journal.state(), alarm))];
    let ladder = ladder(journal.view().with_vars(&error), alarm);
    for (position, correction) in ladder.iter().enumerate() {
        let rung = Rung { alarm, position };
        let used = journal.state().recovery.times_used(alarm, position);
        let words = correction.text().map(|text| journal.view().with_vars(&error).say(text));
        let flow = match correction {
            Correction::Retry if used < MAX_RETRIES => retry(journal, rung),
            Correction::Rollback(checkpoint) => rollback::start(journal, rung, checkpoint.as_ref()),
            Correction::Replan { scope, probe } if used == 0 => {
                replan::start(journal, rung, *scope, *probe, position + 1 == ladder.len())
            }
            Correction::Clarify(_) if used == 0 => {
                Some(rung.apply(journal, Remedy::Clarify { question: words.unwrap_or_default() }))
            }
            Correction::Interrupt(_) => {
                rung.apply(journal, Remedy::Interrupt);
                let mut reason = words.unwrap_or_else(|| format!("{}: {}", alarm.title(), alarm.message));
                let is_about_the_goal =
                    matches!(alarm.signal, Signal::GoalMissed | Signal::CheckpointFailed | Signal::Stuck);
                if let Some(missed) = missed_by_every_choice(journal.state())
                    .filter(|missed| is_about_the_goal && !reason.contains(missed))
                {
                    reason += &format!("; {missed}");
                }
                Some(journal.interrupt(reason))
            }
            _ => None,
        };
        if flow.is_some() {
            return flow;
        }
    }
    Rung { alarm, position: ladder.len() }.tell(journal);
    None
}

/// A checkpoint's own `else`, or else the narrowest trigger that applies, or else the default.
fn ladder(view: View, alarm: &Alarm) -> Vec<Correction> {
    let (state, agent) = (view.state(), view.state().agent());
    if alarm.signal == Signal::CheckpointFailed
        && let Some(checkpoint) = agent.checkpoints.iter().find(|each| Some(&each.name) == alarm.subject.as_ref())
        && !checkpoint.otherwise.is_empty()
    {
        return checkpoint.otherwise.clone();
    }
    let applies = |trigger: &&Trigger| {
        trigger.signal == alarm.signal
            && (trigger.subject.is_none() || trigger.subject == alarm.subject)
            && (trigger.signal != Signal::NoProgress || Some(alarms::idle_rounds(trigger)) == alarms::stall(state))
            && trigger.when.as_ref().is_none_or(|when| view.truth(when) == Ok(true))
    };
    let narrowest = agent.triggers.iter().filter(applies).min_by_key(|trigger| trigger.subject.is_none());
    narrowest.map_or_else(|| default_ladder(alarm.signal), |trigger| trigger.ladder.clone())
}

fn default_ladder(signal: Signal) -> Vec<Correction> {
    let (rollback, interrupt) = (Correction::Rollback(None), Correction::Interrupt(None));
    let replan = |scope| Correction::Replan { scope, probe: false };
    match signal {
        Signal::GoalChanged => vec![replan(Reach::Global)],
        Signal::CheckpointFailed | Signal::ConstraintViolated => vec![rollback, replan(Reach::Local), interrupt],
        Signal::ConstraintAdded | Signal::AssumptionBroken | Signal::FactInvalid => vec![replan(Reach::Local)],
        Signal::ActionFailed | Signal::Denied | Signal::GoalMissed => Vec::new(),
        Signal::Stuck => vec![rollback, interrupt],
        Signal::NoProgress | Signal::Drift => vec![replan(Reach::Step), interrupt],
    }
}

/// What `error` is in a trigger.
fn error_of(state: &State, alarm: &Alarm) -> Value {
    let action = alarm.call.map_or("", |id| &state.calls[id].proposal.action);
    let kind = alarm.kind.map_or("failed", ErrorKind::name);
    let fields = [("kind", kind), ("message", &alarm.message), ("action", action)];
    fields.into_iter().map(|(name, text)| (name.into(), text.into())).collect()
}

/// Makes the failed call again or, for a failed check, the latest read that fed it.
fn retry(journal: &mut Journal, rung: Rung) -> Option<Flow> {
    let state = journal.state();
    let readings =
        state.facts.sources(&rung.alarm.facts).filter(|id| state.action_of(*id).is_some_and(reads_the_world));
    let call = rung.alarm.call.or(readings.max())?;
    let was_never_made = matches!(state.calls[call].phase, Phase::Refused(..) | Phase::Dropped);
    let action = journal.action_of(call).filter(|action| action.is_repeatable() || was_never_made)?;
    let args = chosen(action, &state.calls[call].args);
    let flow = rung.apply(journal, Remedy::Retry { call });
    journal.propose_after(call, action, args.into(), Chooser::Retry(call));
    Some(flow)
}
