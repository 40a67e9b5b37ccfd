//! Corrections: which event fired, which ladder it has, and which rung has something left to try.

mod alarms;
mod causes;
mod change;
mod draft;
mod planning;
mod probe;
mod replan;
mod rollback;
mod writes;

use belay_ir::{Correction, Reach, Signal, Value, Var};
pub(crate) use draft::shape;

use crate::log::{Alarm, Chooser, Event, Remedy};
use crate::look::examine::chosen;
use crate::state::calls::Phase;
use crate::step::{Flow, Step};

/// How often `retry` is used for one failure.
const MAX_RETRY_CORRECTIONS: u32 = 3;

pub(crate) fn is_users_change(signal: Signal) -> bool {
    matches!(signal, Signal::GoalChanged | Signal::ConstraintAdded | Signal::FactInvalid)
}

/// As opposed to a condition, which stands until it is cured.
pub(crate) fn fires_once(signal: Signal) -> bool {
    is_users_change(signal) || matches!(signal, Signal::ActionFailed | Signal::Denied | Signal::Drift)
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

impl Step<'_> {
    /// Makes the first correction that has something to try. `None` if the run just goes on.
    pub(crate) fn correct(&mut self, alarm: &Alarm) -> Option<Flow> {
        if let Some(flow) = self.doubt_memories(alarm) {
            return Some(flow);
        }
        let ladder = self.ladder(alarm);
        for (rung, correction) in ladder.iter().enumerate() {
            let used = self.times_used(alarm, rung);
            let flow = match correction {
                Correction::Retry if used < MAX_RETRY_CORRECTIONS => self.retry(alarm, rung),
                Correction::Rollback(checkpoint) => self.rollback(alarm, rung, checkpoint.as_ref()),
                Correction::Replan { scope, probe } if used == 0 => {
                    self.replan(alarm, rung, *scope, *probe, rung + 1 == ladder.len())
                }
                Correction::Clarify(question) if used == 0 => {
                    self.remedy(alarm, rung, Remedy::Clarify { question: self.say_about(alarm, question) })
                }
                Correction::Interrupt(reason) => {
                    let reason = reason.as_ref().map_or_else(
                        || format!("{}: {}", alarm.title(), alarm.message),
                        |reason| self.say_about(alarm, reason),
                    );
                    self.remedy(alarm, rung, Remedy::Interrupt);
                    Some(self.interrupt(reason))
                }
                _ => None,
            };
            if flow.is_some() {
                return flow;
            }
        }
        self.tell(alarm, ladder.len());
        None
    }

    /// Says it once, and takes the event off the list.
    fn tell(&mut self, alarm: &Alarm, rung: usize) {
        if self.times_used(alarm, rung) == 0 || self.state.course.pending.contains(alarm) {
            self.remedy(alarm, rung, Remedy::Tell);
        }
    }

    fn times_used(&self, alarm: &Alarm, rung: usize) -> u32 {
        self.state.course.used.get(&(alarm.signature.clone(), rung)).copied().unwrap_or(0)
    }

    fn remedy(&mut self, alarm: &Alarm, rung: usize, remedy: Remedy) -> Option<Flow> {
        self.emit(Event::Corrected { alarm: alarm.clone(), rung, remedy });
        Some(Flow::Again)
    }

    /// A checkpoint's own `else`, or else the narrowest trigger that applies, or else the default.
    fn ladder(&self, alarm: &Alarm) -> Vec<Correction> {
        let agent = self.catalog.agent();
        let own = agent.checkpoints.iter().find(|checkpoint| {
            alarm.signal == Signal::CheckpointFailed && Some(&checkpoint.name) == alarm.subject.as_ref()
        });
        if let Some(checkpoint) = own.filter(|checkpoint| !checkpoint.otherwise.is_empty()) {
            return checkpoint.otherwise.clone();
        }
        let vars = [(Var::Error, self.error_of(alarm))];
        let applies = |trigger: &&belay_ir::Trigger| {
            trigger.signal == alarm.signal
                && (trigger.subject.is_none() || trigger.subject == alarm.subject)
                && (trigger.signal != Signal::NoProgress || Some(alarms::patience(trigger)) == self.stall())
                && trigger.when.as_ref().is_none_or(|when| self.state.view().with_vars(&vars).truth(when) == Ok(true))
        };
        let trigger = agent.triggers.iter().filter(applies).min_by_key(|trigger| trigger.subject.is_none());
        trigger.map_or_else(|| default_ladder(alarm.signal), |trigger| trigger.ladder.clone())
    }

    fn error_of(&self, alarm: &Alarm) -> Value {
        let action = alarm.call.map_or("", |id| &self.state.calls[id].proposal.action);
        let kind = alarm.kind.map_or("failed", crate::log::ErrorKind::name);
        [("kind", kind), ("message", &alarm.message), ("action", action)]
            .into_iter()
            .map(|(name, text)| (name.into(), text.into()))
            .collect()
    }

    fn say_about(&self, alarm: &Alarm, text: &belay_ir::Expr) -> String {
        self.state.view().with_vars(&[(Var::Error, self.error_of(alarm))]).say(text)
    }

    /// Makes the failed call again or, for a failed check, the latest read that fed it.
    fn retry(&mut self, alarm: &Alarm, rung: usize) -> Option<Flow> {
        let state = &*self.state;
        let fed_it =
            alarm.facts.iter().flat_map(|fact| state.facts.within(fact)).filter_map(|(_, entry)| entry.source.call());
        let call = alarm
            .call
            .or_else(|| fed_it.filter(|id| self.action_of(*id).is_some_and(causes::reads_the_world)).max())?;
        let action = self
            .action_of(call)
            .filter(|action| action.is_repeatable() || matches!(state.calls[call].phase, Phase::NotMade(_)))?;
        let args = chosen(action, &state.calls[call].args);
        self.remedy(alarm, rung, Remedy::Retry { call });
        self.propose_after(call, action, args, Chooser::Retry(call));
        Some(Flow::Again)
    }
}
