//! The events that have fired, in order of priority.

use belay_ir::{Condition, Due, FactRef, Signal, Trigger, text};

use crate::log::Alarm;
use crate::look::view::Weighed;
use crate::step::Step;

const DEFAULT_PATIENCE: u32 = 3;

/// After how many rounds without progress a trigger fires.
pub(super) fn patience(trigger: &Trigger) -> u32 {
    trigger.rounds.unwrap_or(DEFAULT_PATIENCE)
}

impl Step<'_> {
    pub(crate) fn alarms(&self, refused_finish: Option<Alarm>) -> Vec<Alarm> {
        let (state, agent) = (&*self.state, self.catalog.agent());
        let standing = state.standing();
        let mut alarms: Vec<Alarm> = state.course.pending.iter().cloned().chain(refused_finish).collect();
        for checked in
            state.plan_progress(&standing.needs).checkpoints.iter().filter(|checked| !checked.failed.is_empty())
        {
            let alarm = self.on_values(
                Alarm::new(Signal::CheckpointFailed, Some(&checked.checkpoint.name), text::list(&checked.failed, 8)),
                checked.needs.read.iter(),
            );
            alarms.push(if let Due::AfterStep(step) = &checked.checkpoint.due {
                Alarm { step: Some(step.clone()), ..alarm }
            } else {
                alarm
            });
        }
        // A constraint that the user has just added is a change of plan, not a violation.
        if !alarms.iter().any(|alarm| alarm.signal == Signal::ConstraintAdded) {
            alarms.extend(
                standing
                    .hard
                    .iter()
                    .filter_map(|(condition, weighed)| self.if_broken(Signal::ConstraintViolated, condition, weighed)),
            );
        }
        for assumption in &agent.assumptions {
            let weighed = state.view().weigh(&assumption.expr);
            alarms.extend(
                self.if_broken(Signal::AssumptionBroken, assumption, &weighed).filter(|_| weighed.truth == Ok(false)),
            );
        }
        // More entries of a keyed fact may yet make a criterion true, so that is still a gap.
        if !standing.criteria.iter().any(|(_, weighed)| weighed.needs.wants_work()) {
            alarms.extend(
                standing
                    .criteria
                    .iter()
                    .filter_map(|(criterion, weighed)| self.if_broken(Signal::GoalMissed, criterion, weighed)),
            );
        }
        if let Some(rounds) = self.stall() {
            let alarm = Alarm::new(Signal::NoProgress, None, format!("{rounds} rounds brought nothing new"));
            alarms.push(
                Alarm { step: state.round.steps.first().cloned(), ..alarm }
                    .signed(format!("{rounds} {}", state.round.advances)),
            );
        }
        alarms.sort_by_key(|alarm| alarm.signal);
        alarms
    }

    /// The longest patience that has run out. The solver's search ends by itself, so only a trigger cuts it short.
    pub(super) fn stall(&self) -> Option<u32> {
        let (round, triggers) = (&self.state.round, &self.catalog.agent().triggers);
        let mut declared =
            triggers.iter().filter(|trigger| trigger.signal == Signal::NoProgress).map(patience).peekable();
        let default = (declared.peek().is_none() && round.by_model).then_some(DEFAULT_PATIENCE);
        declared.chain(default).filter(|rounds| round.idle >= *rounds).max()
    }

    fn if_broken(&self, signal: Signal, condition: &Condition, weighed: &Weighed) -> Option<Alarm> {
        let alarm = || {
            Alarm::new(
                signal,
                Some(&condition.name),
                self.state.view().complain(condition, weighed) + &self.scores_behind(condition),
            )
        };
        weighed.is_broken().then(|| self.on_values(alarm(), weighed.needs.read.iter()))
    }

    fn scores_behind(&self, condition: &Condition) -> String {
        let mut scores = String::new();
        condition.expr.walk(&mut |part| {
            if let (belay_ir::Expr::Judge(..), (Ok(score), _)) = (part, self.state.view().eval(part)) {
                scores += &format!("; the judge gave {score}");
            }
        });
        scores
    }

    /// Ties a failed check to the values that it read, and to the step that gave the latest of them.
    fn on_values<'f>(&self, alarm: Alarm, read: impl Iterator<Item = &'f FactRef>) -> Alarm {
        let facts: Vec<FactRef> = read.cloned().collect();
        let state = &*self.state;
        let latest =
            facts.iter().flat_map(|fact| state.facts.within(fact)).filter_map(|(_, entry)| entry.source.call()).max();
        let values: Vec<String> =
            facts.iter().map(|fact| format!("{fact}={}", state.facts.value(fact).unwrap_or_default())).collect();
        Alarm { step: latest.and_then(|id| state.calls[id].proposal.step.clone()), facts, ..alarm }
            .signed(values.join(" "))
    }
}
