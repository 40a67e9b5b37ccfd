//! The plan and its corrections, and the fold over their events.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use belay_ir::{FactRef, Name, Reach, Signal};

use super::State;
use super::calls::Phase;
use super::facts::{Flaw, Seen};
use super::paths::Lasts;
use super::transcript::Turn;
use crate::log::{Alarm, CallId, Cause, CauseKind, Chooser, Event, Experience, PlanOrigin, PlanSpec, Remedy, Rollback};

#[derive(Default)]
pub(crate) struct Course {
    pub(crate) experience: Experience,
    /// Whether it is settled which plan, if any, the run follows.
    pub(crate) planned: bool,
    pub(crate) plan: Option<PlanSpec>,
    /// The gap that the first plan was made for.
    pub(crate) planned_for: Option<String>,
    pub(crate) draft: Option<Draft>,
    pub(crate) rejections: u32,
    /// The last rejected draft, and what was wrong with it.
    pub(crate) rejected: Option<PlanSpec>,
    pub(crate) issues: Vec<String>,
    /// The shapes of plans that failed, and the templates that are out.
    pub(crate) failed_plans: BTreeSet<String>,
    pub(crate) skipped: BTreeSet<usize>,

    /// Events that fired once. Those that are a standing condition are found afresh each round.
    pub(crate) pending: Vec<Alarm>,
    /// How often each rung was used, by an alarm's signature.
    pub(crate) used: BTreeMap<(String, usize), u32>,
    /// This round has had its correction.
    pub(crate) corrected: bool,
    pub(crate) corrections: Vec<Made>,
    pub(crate) replanning: Option<Replanning>,
    pub(crate) trial: Option<Trial>,
    pub(crate) question: Option<String>,
    pub(crate) constraints_added: u32,
    pub(crate) supervised: u32,

    pub(crate) armed: BTreeSet<Name>,
    pub(crate) passed: BTreeMap<Name, Passed>,
    /// The last round at which each `every` checkpoint came due.
    pub(crate) due_at: BTreeMap<Name, u32>,
    /// Counts facts found wrong, after which passed checkpoints are checked again.
    pub(crate) refutations: u32,

    /// A value that a rollback went back to collect, and all that any has gone back for.
    pub(crate) wanted: Option<Cause>,
    pub(crate) sought: BTreeSet<FactRef>,
    /// Calls that were read again, and those second readings.
    pub(crate) reread: BTreeSet<CallId>,
    /// Writes to undo, in order, and the call whose facts go once that is done.
    pub(crate) undo: VecDeque<CallId>,
    retracting: Option<CallId>,
    pub(crate) undo_failed: Option<String>,
    /// Writes that rested on a corrected fact: not yet reviewed, and left standing.
    pub(crate) doubted: BTreeSet<CallId>,
    pub(crate) standing: BTreeSet<CallId>,
}

pub(crate) struct Draft {
    pub(crate) plan: PlanSpec,
    pub(crate) verified: bool,
    /// Names it in a request for review.
    pub(crate) id: usize,
}

/// A correction that was made.
pub(crate) struct Made {
    pub(crate) round: u32,
    pub(crate) alarm: Alarm,
    pub(crate) remedy: Remedy,
    /// For a reading that was read again, whether it had been wrong.
    pub(crate) confirmed: Option<bool>,
}

#[derive(Clone)]
pub(crate) struct Replanning {
    pub(crate) alarm: Alarm,
    pub(crate) rung: usize,
    pub(crate) scope: Reach,
    pub(crate) probe: bool,
}

/// A plan on trial: `with probe`.
pub(crate) struct Trial {
    replanning: Replanning,
    /// The probe and the action that it tries, once it is made.
    pub(crate) probe: Option<(CallId, Name)>,
}

pub(crate) struct Passed {
    /// The number of calls before it.
    pub(crate) calls: usize,
    pub(crate) seen: Seen,
    pub(crate) writes: u32,
    pub(crate) refutations: u32,
}

impl Course {
    pub(super) fn raise(&mut self, alarm: Alarm) {
        self.pending.retain(|earlier| (earlier.signal, &earlier.subject) != (alarm.signal, &alarm.subject));
        self.pending.push(alarm);
    }

    fn use_rung(&mut self, signature: &str, rung: usize, times: u32) {
        let used = self.used.entry((signature.into(), rung)).or_default();
        *used = used.saturating_add(times);
    }
}

impl State {
    pub(super) fn apply_course(&mut self, event: &Event) -> Result<(), String> {
        if let Some(stray) = calls_named(event).into_iter().find(|call| *call >= self.calls.len()) {
            return Err(format!("there is no call {stray}"));
        }
        let course = &mut self.course;
        match event {
            Event::PlanDrafted { plan, verified } => {
                course.draft = Some(Draft { plan: plan.clone(), verified: *verified, id: self.events })
            }
            Event::PlanVerified { .. } => course.draft.as_mut().ok_or("there is no draft")?.verified = true,
            Event::PlanRejected { issues } => {
                course.rejected = course.draft.take().map(|draft| draft.plan);
                (course.issues, course.rejections, course.trial) = (issues.clone(), course.rejections + 1, None);
            }
            Event::PlanSkipped { template } => drop(course.skipped.insert(*template)),
            Event::Planned { plan, .. } => {
                (course.planned, course.plan, course.draft, course.rejected) = (true, plan.clone(), None, None);
                if self.course.planned_for.is_none() {
                    self.course.planned_for = Some(self.gap_key());
                }
            }
            Event::CheckpointDue { name } => {
                course.armed.insert(name.clone());
                course.due_at.insert(name.clone(), self.round.number);
            }
            Event::CheckpointPassed { name, read } => {
                course.armed.remove(name);
                let passed = Passed {
                    calls: self.calls.len(),
                    seen: self.facts.see(read),
                    writes: self.writes,
                    refutations: course.refutations,
                };
                course.passed.insert(name.clone(), passed);
            }
            Event::Supervised { drift } => {
                course.supervised = self.round.number;
                let alarm = drift.as_ref().map(|why| Alarm {
                    step: self.round.steps.first().cloned(),
                    ..Alarm::new(Signal::Drift, None, why.clone())
                });
                // One drift after another climbs the ladder; a clean check in between starts it again.
                let episode = course.used.entry(("on track".into(), 0)).or_default();
                *episode += u32::from(drift.is_none());
                let episode = *episode;
                alarm.into_iter().for_each(|alarm| course.raise(alarm.signed(episode)));
            }
            Event::ReplanBegan { alarm, rung, scope, probe } => {
                course.replanning =
                    Some(Replanning { alarm: alarm.clone(), rung: *rung, scope: *scope, probe: *probe });
                self.spent.replans += 1;
            }
            Event::RungSpent { signature, rung, .. } => {
                course.use_rung(signature, *rung, u32::MAX);
                course.replanning = None;
            }
            Event::Corrected { alarm, rung, remedy } => self.corrected(alarm, *rung, remedy),
            Event::Probing { call, action } => match (course.trial.as_mut(), call.zip(action.clone())) {
                (Some(trial), probe @ Some(_)) => trial.probe = probe,
                _ => course.trial = None,
            },
            Event::WritesReviewed { undo, standing } => {
                course.standing.retain(|id| !course.doubted.contains(id));
                course.doubted.clear();
                course.undo.extend(undo);
                course.standing.extend(standing);
            }
            Event::UndoneByHand { call } => self.undone(*call),
            _ => {}
        }
        Ok(())
    }

    fn corrected(&mut self, alarm: &Alarm, rung: usize, remedy: &Remedy) {
        let course = &mut self.course;
        course.use_rung(&alarm.signature, rung, 1);
        if *remedy == Remedy::Tell {
            course.pending.retain(|pending| pending.signature != alarm.signature);
        } else {
            // A round makes one correction, for the first event that fired.
            course.pending.clear();
            (course.corrected, course.wanted, self.round.idle) = (true, None, 0);
            course.corrections.push(Made {
                round: self.round.number,
                alarm: alarm.clone(),
                remedy: remedy.clone(),
                confirmed: None,
            });
        }
        // The model has already seen a call fail, in that call's own observation.
        if alarm.call.is_none() || *remedy != Remedy::Tell {
            self.transcript.push(Turn::Note(crate::prompt::correction_note(self, alarm, remedy)));
        }
        match remedy {
            Remedy::Rollback(rollback) => self.roll_back(alarm, rollback),
            Remedy::Replan { retracted, .. } => {
                retracted.iter().for_each(|rollback| self.roll_back(alarm, rollback));
                self.replanned(alarm);
            }
            Remedy::Clarify { question } => self.course.question = Some(question.clone()),
            Remedy::Tell | Remedy::Retry { .. } | Remedy::Interrupt => {}
        }
    }

    fn replanned(&mut self, alarm: &Alarm) {
        let course = &mut self.course;
        course.trial = course
            .replanning
            .take()
            .filter(|replanning| replanning.probe)
            .map(|replanning| Trial { replanning, probe: None });
        // When the user changes something, the plan has not failed.
        if let Some(plan) = course.plan.as_ref().filter(|_| !crate::correct::is_users_change(alarm.signal)) {
            course.failed_plans.insert(crate::correct::shape(plan));
            course.skipped.extend(if let PlanOrigin::Template(template) = plan.origin { Some(template) } else { None });
        }
    }

    fn roll_back(&mut self, alarm: &Alarm, rollback: &Rollback) {
        let cause = &rollback.cause;
        match (cause.kind, cause.call) {
            (CauseKind::Reading, call) => self.course.reread.extend(call),
            (CauseKind::Uncollected, _) | (_, None) => {
                self.course.sought.insert(cause.fact.clone());
                self.course.wanted = Some(cause.clone());
                // The call that failed for want of it opens again once it is known.
                if let Some((action, args)) =
                    alarm.call.map(|id| (self.calls[id].proposal.action.clone(), self.calls[id].args.clone()))
                {
                    self.tried_mut(&action)
                        .path(&args)
                        .failures
                        .iter_mut()
                        .for_each(|failure| failure.behind.push((cause.fact.clone(), None)));
                }
            }
            (_, Some(id)) => {
                let failure = self.failure(
                    format!("it led to {}: {}", alarm.title(), alarm.message),
                    self.facts.see(&rollback.behind),
                    Lasts::Retracted,
                    Some(id),
                );
                let (args, is_read) = (self.calls[id].args.clone(), !rollback.undo.contains(&id));
                let path = self.tried_mut(&cause.action).failing(&args);
                path.failures.push(failure);
                path.done.take_if(|_| is_read);
                self.course.undo.extend(&rollback.undo);
                self.course.standing.extend(&rollback.standing);
                self.course.retracting = Some(id);
                self.retract_if_undone();
            }
        }
    }

    /// An `undo` may need the facts that are about to go, so they go last.
    fn retract_if_undone(&mut self) {
        if let Some(id) = self.course.retracting.take_if(|_| self.course.undo.is_empty()) {
            self.course.refutations += 1;
            self.facts_from(id).iter().for_each(|fact| self.mark(fact, &Flaw::Refuted));
        }
    }

    pub(super) fn undone(&mut self, id: CallId) {
        self.course.undo.retain(|queued| *queued != id);
        self.course.standing.remove(&id);
        self.course.doubted.remove(&id);
        self.course.undo_failed = None;
        self.course.refutations += 1;
        self.calls[id].phase = Phase::Undone;
        let (action, args) = (self.calls[id].proposal.action.clone(), self.calls[id].args.clone());
        let tried = self.tried_mut(&action);
        tried.successes = tried.successes.saturating_sub(1);
        tried.path(&args).done = None;
        self.facts_from(id).iter().for_each(|fact| self.mark(fact, &Flaw::Refuted));
        self.retract_if_undone();
    }

    /// These facts are about to be shown wrong, so the writes that rest on them are in doubt.
    pub(super) fn refute(&mut self, facts: Vec<FactRef>) {
        let affected = self.facts.downstream(facts, true);
        let rests_on_them =
            |id: &CallId| self.calls[*id].saw().any(|(ground, _)| affected.iter().any(|fact| fact.overlaps(ground)));
        let is_under_way = |id: &CallId| {
            let call = &self.calls[*id];
            !matches!(call.proposal.by, Chooser::Undo(_))
                && (call.phase == Phase::Delegated || (call.attempts > 0 && self.is_write(*id)))
        };
        let under_way = self.open.iter().copied().filter(is_under_way);
        let doubted: Vec<CallId> = self.writes_made().chain(under_way).filter(rests_on_them).collect();
        self.course.doubted.extend(doubted);
        self.course.refutations += 1;
    }

    /// The user may have taken back the change that undos are queued for, so those not begun are reviewed again.
    pub(super) fn review_undos_again(&mut self) {
        let has_begun = self.open.iter().any(|id| matches!(self.calls[*id].proposal.by, Chooser::Undo(_)));
        let course = &mut self.course;
        if course.retracting.is_none() && !course.undo.is_empty() {
            course.doubted.extend(course.undo.drain(usize::from(has_begun)..));
            course.undo_failed = None;
        }
    }

    fn is_write(&self, id: CallId) -> bool {
        self.catalog.action(&self.calls[id].proposal.action).is_some_and(|action| !action.is_read())
    }

    /// Whether it, or a sub-agent at work for it, has made a write or may have.
    pub(crate) fn has_written(&self) -> bool {
        let may_have = |id: &CallId| match self.subs.get(id) {
            Some(sub) => sub.has_written(),
            None => self.calls[*id].attempts > 0 && self.is_write(*id),
        };
        self.writes_made().next().is_some() || self.open.iter().any(may_have)
    }

    /// The writes that took effect and were not undone, in order.
    pub(crate) fn writes_made(&self) -> impl DoubleEndedIterator<Item = CallId> {
        self.history.iter().copied().filter(|id| {
            let call = &self.calls[*id];
            call.phase == Phase::Done && !matches!(call.proposal.by, Chooser::Undo(_)) && self.is_write(*id)
        })
    }

    /// A second reading differs from the first.
    pub(super) fn confirm_cause(&mut self, wrong: Vec<FactRef>) {
        self.course.corrections.last_mut().into_iter().for_each(|made| made.confirmed = Some(true));
        self.refute(wrong);
    }

    /// What the end of a call means for the correction that made it.
    pub(super) fn call_closed(&mut self, id: CallId) {
        if self.calls[id].phase != Phase::Done || !self.is_write(id) {
            self.course.doubted.remove(&id);
        }
        let (by, course, call) = (self.first_chooser(id), &mut self.course, &self.calls[id]);
        let problem = match &call.phase {
            Phase::Failed(error) => Some(error.to_string()),
            Phase::NotMade(refusal) => {
                Some(refusal.as_ref().map_or("it was not made", |(_, reason)| reason).to_owned())
            }
            _ => None,
        };
        match by {
            Chooser::Retry(_) => course.corrected = false,
            // It was dropped because the user changed something, and is proposed again if it is still due.
            Chooser::Undo(_) if call.phase == Phase::NotMade(None) => {}
            Chooser::Undo(_) => {
                course.undo_failed = problem.map(|problem| format!("{} failed: {problem}", call.title()))
            }
            Chooser::Reread(_) => {
                course.reread.insert(id);
                course.corrected = false;
                // It was right after all, so the failure still needs a cause.
                if let Some(made) = course.corrections.last_mut().filter(|made| made.confirmed.is_none()) {
                    made.confirmed = Some(false);
                    let alarm = made.alarm.clone();
                    course.pending.extend(crate::correct::fires_once(alarm.signal).then_some(alarm));
                }
            }
            Chooser::Probe => {
                let trial = course.trial.take();
                if let (Some(problem), Some(Trial { replanning, probe: Some((_, action)) })) = (problem, trial) {
                    self.cancel_plan(
                        replanning,
                        &action,
                        format!("its probe {} failed: {problem}", self.calls[id].title()),
                        id,
                    );
                }
            }
            _ => {}
        }
    }

    fn cancel_plan(&mut self, replanning: Replanning, action: &Name, reason: String, probe: CallId) {
        let behind = self.facts.see(self.calls[probe].grounds.read());
        self.tried_mut(action).barred = Some(self.failure(reason.clone(), behind, Lasts::UntilWrite, Some(probe)));
        let course = &mut self.course;
        course.failed_plans.extend(course.plan.iter().map(crate::correct::shape));
        course.used.remove(&(replanning.alarm.signature.clone(), replanning.rung));
        course.corrected = false;
        course.pending.push(Alarm {
            message: format!("{}; then {action} was ruled out: {reason}", replanning.alarm.message),
            ..replanning.alarm
        });
    }
}

fn calls_named(event: &Event) -> Vec<CallId> {
    let of_rollback = |rollback: &Rollback| {
        rollback.undo.iter().chain(&rollback.standing).chain(&rollback.cause.call).copied().collect::<Vec<_>>()
    };
    match event {
        Event::Corrected { alarm, remedy, .. } => {
            let named = match remedy {
                Remedy::Rollback(rollback) | Remedy::Replan { retracted: Some(rollback), .. } => of_rollback(rollback),
                Remedy::Retry { call } => vec![*call],
                _ => Vec::new(),
            };
            named.into_iter().chain(alarm.call).collect()
        }
        Event::ReplanBegan { alarm, .. } => alarm.call.into_iter().collect(),
        Event::WritesReviewed { undo, standing } => [undo.as_slice(), standing].concat(),
        Event::UndoneByHand { call } => vec![*call],
        _ => Vec::new(),
    }
}
