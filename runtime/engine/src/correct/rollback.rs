//! `rollback`: picks the root cause, and works out what goes with it and what stays.

use std::collections::BTreeSet;

use belay_ir::{FactRef, Name, Purpose};
use serde_json::Value as Json;

use super::causes::Trail;
use crate::log::Task;
use crate::log::{Alarm, Cause, CauseKind, Chooser, Picker, Remedy, Rollback};
use crate::look::examine::chosen;
use crate::step::{Flow, Step};

impl Step<'_> {
    pub(super) fn rollback(&mut self, alarm: &Alarm, rung: usize, checkpoint: Option<&Name>) -> Option<Flow> {
        if checkpoint.is_some_and(|name| !self.state.course.passed.contains_key(name)) {
            return None;
        }
        let trail = self.trail(alarm);
        let in_reach =
            |cause: &&Cause| cause.call.zip(checkpoint).is_none_or(|(call, name)| !self.state.is_before(call, name));
        let mut causes = trail.suspects.iter().map(|suspect| &suspect.cause).filter(in_reach);
        let tied: Vec<Cause> =
            trail.suspects[..trail.tied].iter().map(|suspect| &suspect.cause).filter(in_reach).cloned().collect();
        let case = self.state.course.experience.cases.get(&alarm.kind_of_failure());
        let (cause, by) = match causes
            .clone()
            .find(|cause| case.is_some_and(|case| (&case.fact, &case.action) == (&cause.fact.name, &cause.action)))
        {
            Some(cause) => (cause, Picker::Case),
            None if tied.len() > 1 && checkpoint.is_none() && self.has_model(Purpose::Diagnose) => {
                self.want(Task::Diagnose {
                    alarm: alarm.clone().into(),
                    rung,
                    causes: tied.into_iter().take(16).collect(),
                });
                return Some(Flow::Again);
            }
            None => (causes.next()?, Picker::Code),
        };
        self.go_back(alarm, rung, self.plan_rollback(&trail, cause, by, checkpoint))
    }

    pub(super) fn trail(&self, alarm: &Alarm) -> Trail {
        self.state.trace_back(alarm, self.has_model(Purpose::Decide))
    }

    /// Without a usable answer the nearest cause is taken.
    pub(crate) fn receive_diagnosis(
        &mut self,
        alarm: &Alarm,
        rung: usize,
        causes: &[Cause],
        json: Option<&Json>,
    ) -> Result<(), String> {
        let named = |json: &Json| causes.iter().find(|cause| json["cause"] == cause.fact.to_string());
        let (cause, by) = json.map_or((causes.first(), Picker::Code), |json| (named(json), Picker::Model));
        let rollback =
            self.plan_rollback(&self.trail(alarm), cause.ok_or("\"cause\" must be one of the listed facts")?, by, None);
        self.go_back(alarm, rung, rollback);
        Ok(())
    }

    fn go_back(&mut self, alarm: &Alarm, rung: usize, rollback: Rollback) -> Option<Flow> {
        let reread = rollback.cause.call.filter(|_| rollback.cause.kind == CauseKind::Reading);
        let flow = self.remedy(alarm, rung, Remedy::Rollback(rollback.into()));
        if let Some((call, action)) = reread.and_then(|call| Some((call, self.action_of(call)?))) {
            self.propose_after(call, action, chosen(action, &self.state.calls[call].args), Chooser::Reread(call));
        }
        flow
    }

    /// `to` a checkpoint undoes every write since it, not only those that follow from the cause.
    pub(super) fn plan_rollback(&self, trail: &Trail, cause: &Cause, by: Picker, to: Option<&Name>) -> Rollback {
        let state = &*self.state;
        let mut affected = state.facts.downstream(
            cause.call.into_iter().flat_map(|call| state.facts_from(call)),
            cause.kind == CauseKind::Reading,
        );
        let mut writes = Vec::new();
        if let Some(call) = cause.call.filter(|_| cause.kind != CauseKind::Reading) {
            writes =
                state.writes_following(call, &mut affected, |id| to.is_some_and(|name| !state.is_before(id, name)));
        }
        let (undo, standing) = state.split_by_undo(writes);
        let settled = state.facts.downstream(trail.exhausted.iter().flat_map(|call| state.facts_from(*call)), true);
        let rests_on_it = |fact: &FactRef| affected.iter().chain(&settled).any(|other| other.overlaps(fact));
        // These are neither redone nor independent of the cause.
        let stays = state.facts.downstream(standing.iter().flat_map(|call| state.facts_from(*call)), true);
        let names = |redone: bool| {
            let facts = state
                .facts
                .iter()
                .filter(|(fact, entry)| entry.is_usable() && state.agent().facts.contains_key(&fact.name));
            let those =
                facts.filter(|(fact, _)| affected.contains(fact) == redone && (redone || !stays.contains(fact)));
            those.map(|(fact, _)| fact.name.clone()).collect::<BTreeSet<_>>().into_iter().collect()
        };
        let passed_before =
            state.course.passed.iter().filter(|(name, _)| cause.call.is_some_and(|call| !state.is_before(call, name)));
        Rollback {
            cause: cause.clone(),
            by,
            restored: to.or(passed_before.max_by_key(|(_, passed)| passed.calls).map(|(name, _)| name)).cloned(),
            kept: names(false),
            redone: names(true),
            undo,
            standing,
            behind: trail.upstream.iter().filter(|fact| !rests_on_it(fact)).cloned().collect(),
        }
    }
}
