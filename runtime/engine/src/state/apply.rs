//! The fold: how each event changes the state.

use belay_ir::time::{Duration, Time};
use belay_ir::{Value, Via};

use super::facts::Flaw;
use super::transcript::{Batch, Transcript, Turn};
use super::{Approval, Consult, Round, State};
use crate::Catalog;
use crate::log::Task;
use crate::log::{CallId, Event, Status};
use crate::model::ModelReply;
use crate::step::SHORTLIST;

impl State {
    /// The error says why the event cannot follow this state, which only a damaged log causes.
    pub(crate) fn apply(&mut self, at: Time, event: &Event) -> Result<(), String> {
        self.tick(at, event);
        match event {
            Event::Started { run, principal, given, experience, has_client, .. } => {
                self.has_client = *has_client;
                (self.run, self.principal, self.course.experience) =
                    (run.clone(), principal.clone(), experience.clone());
                given.iter().for_each(|(fact, value)| self.set_by_user(fact, value, true));
            }
            Event::Signed { .. } => {}
            Event::Requested => (self.baseline, self.transcript) = (self.spent(), Transcript::for_client()),
            Event::Admitted => self.admitted = true,
            Event::Resumed => self.resume(),
            Event::Waiting { wait } => (self.status, self.wait) = (Status::Waiting, Some(wait.clone())),
            Event::Achieved { output } => {
                (self.ending.output, self.ending.reply) = (Some(output.clone()), None);
                self.course.pending.clear();
            }
            Event::Ended { status, reason, reply } => {
                (self.status, self.ending.reason, self.ending.reply) = (*status, reason.clone(), reply.clone());
                (self.wait, self.consult) = (None, None);
            }
            Event::Verdict { revision, .. } => self.live.revision = revision.clone(),
            Event::ApprovalAsked { subject, party, rules, expires } => {
                self.approvals.insert(
                    (subject.clone(), *party),
                    Approval { id: self.events, rules: rules.clone(), expires: *expires, granted: None },
                );
            }
            Event::ApprovalAnswered { subject, party, granted } => {
                self.approvals.get_mut(&(subject.clone(), *party)).ok_or("no such approval was asked for")?.granted =
                    Some(*granted);
            }
            Event::Expired { facts } => facts.iter().for_each(|fact| self.mark(fact, &Flaw::Stale)),
            Event::Round { number, steps, gap, offered, withheld, unrecalled } => {
                let has_more = *unrecalled > 0 || withheld.iter().any(|each| each.rule == SHORTLIST);
                self.transcript.begin_round(*number, self.catalog.agent(), &self.calls);
                let (steps, gap, offered, withheld) = (steps.clone(), gap.clone(), offered.clone(), withheld.clone());
                let (first_call, idle) = (self.calls.len(), self.round.idle + 1);
                self.round = Round {
                    number: *number,
                    steps,
                    gap,
                    offered,
                    withheld,
                    has_more,
                    by_model: false,
                    reasked: false,
                    first_call,
                    idle,
                    advances: self.round.advances,
                };
                self.spent.rounds += 1;
                self.course.corrected = false;
            }
            Event::ModelWanted { task, complaint } => {
                self.round.by_model |= *task == Task::Decide;
                self.round.reasked |= *task == Task::Decide && complaint.is_some();
                self.consult = Some(Consult {
                    id: self.events,
                    task: task.clone(),
                    complaint: complaint.clone(),
                    attempts: 0,
                    profile: Default::default(),
                    failures: Default::default(),
                    has_overflowed: false,
                    due: Some(self.now),
                });
            }
            Event::ModelAsked { profile, .. } => {
                let consult = self.consult.as_mut().ok_or("no model was wanted")?;
                (consult.due, consult.attempts, consult.profile) = (None, consult.attempts + 1, profile.clone());
                self.spent.model_calls += 1;
            }
            Event::ModelReplied { reply } => self.model_replied(reply)?,
            Event::ModelFailed { retry_at: Some(due), error } => {
                let consult = self.consult.as_mut().ok_or("no model was asked")?;
                consult.failures.insert(consult.profile.clone(), consult.failures_after(error));
                if let Some(tokens) = error.prompt_tokens {
                    let least = self.refused_prompts.entry(consult.profile.clone()).or_insert(tokens);
                    *least = tokens.min(*least);
                }
                (consult.due, consult.has_overflowed) = (Some(*due), consult.has_overflowed || error.overflow);
            }
            Event::ModelSkipped { .. }
                if self
                    .consult
                    .as_ref()
                    .is_some_and(|consult| consult.task == Task::Decide && consult.due.is_none()) =>
            {
                // The model never had its turn, so the round is not one without progress.
                (self.consult, self.round.idle) = (None, self.round.idle.saturating_sub(1));
            }
            Event::ModelFailed { .. } | Event::ModelSkipped { .. } => self.consult = None,
            Event::Told { text } => self.transcript.push(Turn::Note(text.clone())),
            Event::Scored { judgement, score: Value::Number(score), .. } => {
                self.scores.insert(judgement.clone(), *score);
            }
            Event::Scored { .. } => return Err("the score is not a number".into()),
            Event::Sub { call, event } => self.sub(*call, at)?.apply(at, event)?,
            other => {
                return self
                    .apply_person(other)
                    .or_else(|| self.apply_call(other))
                    .or_else(|| self.apply_attention(other))
                    .unwrap_or_else(|| self.apply_course(other));
            }
        }
        Ok(())
    }

    /// Counts an event and the time up to it.
    pub(crate) fn tick(&mut self, at: Time, event: &Event) {
        if *event != Event::Resumed {
            self.pass_time(at);
        }
        self.now = self.now.max(at);
        self.events += 1;
    }

    pub(crate) fn pass_time(&mut self, until: Time) {
        if self.status == Status::Running && until > self.now {
            self.spent.time = Duration(self.spent.time.0.saturating_add(until.since(self.now).0));
        }
        self.now = self.now.max(until);
    }

    fn resume(&mut self) {
        match self.status {
            Status::Finished => self.baseline = self.spent(),
            // A person has looked at it, and may have mended whatever failed.
            Status::Interrupted => {
                self.turn += 1;
                self.progress();
                self.tried.values_mut().for_each(super::paths::Tried::close_breaker);
                (self.course.corrected, self.course.undo_failed) = (false, None);
            }
            _ => {}
        }
        (self.status, self.ending.reason, self.ending.new_task) = (Status::Running, None, None);
    }

    fn model_replied(&mut self, reply: &ModelReply) -> Result<(), String> {
        let consult = self.consult.take().ok_or("no model was asked")?;
        self.spent.tokens = self.spent.tokens.saturating_add(reply.tokens);
        if let Value::Number(cost) = reply.cost {
            self.spent.cost = self.spent.cost.saturating_add(cost);
        }
        if consult.task == Task::Decide && !(reply.text.trim().is_empty() && reply.calls.is_empty()) {
            self.transcript.push(Turn::Model(reply.clone(), reply.calls.iter().map(|_| Batch::default()).collect()));
        }
        Ok(())
    }

    /// The state of a call's sub-agent, which is made when its first event comes.
    pub(crate) fn sub(&mut self, call: CallId, at: Time) -> Result<&mut State, String> {
        if !self.subs.contains_key(&call) {
            let action = self.calls.get(call).and_then(|call| self.catalog.action(&call.proposal.action));
            let Some(Via::Agent(name)) = action.map(|action| &action.via) else {
                return Err(format!("call {call} is not to a sub-agent"));
            };
            let catalog = Catalog::new(self.catalog.program().clone(), Some(name))?;
            let watch = self.watch.as_ref().map(|watch| watch.for_sub_agent());
            self.subs.insert(call, State { watch, ..State::new(catalog, at) });
        }
        self.subs.get_mut(&call).ok_or_else(String::new)
    }
}
