//! Asking a model: the gate, retries, one re-ask, and where each kind of answer goes.

use belay_ir::{Decimal, Value, text};
use serde_json::Value as Json;

use super::{Flow, Step};
use crate::gate::Pass;
use crate::log::Task;
use crate::log::{Event, Refusal, Status};
use crate::model::{ModelError, ModelReply, Stop};
use crate::{Ticket, read_json};

impl Step<'_> {
    pub(crate) fn want(&mut self, task: Task) {
        self.emit(Event::ModelWanted { task, complaint: None });
    }

    pub(super) fn drive_consult(&mut self) -> Flow {
        let Some(consult) = &self.state.consult else { return Flow::Again };
        let (id, task, complaint) = (consult.id, consult.task.clone(), consult.complaint.clone());
        // Calls in flight end first, so that whatever the model leads to, none is left open.
        let in_flight =
            self.state.open.iter().any(|id| self.state.calls[*id].phase == crate::state::calls::Phase::InFlight);
        match consult.due {
            Some(due) if due > self.state.now => self.wake_at(due),
            Some(_) if !in_flight => return self.ask_model(id, &task, complaint.as_deref()),
            _ => self.busy = true,
        }
        Flow::Blocked
    }

    fn ask_model(&mut self, id: usize, task: &Task, complaint: Option<&str>) -> Flow {
        let why = match self.limit_reached() {
            Some(limit) if *task != Task::Reply => return self.end_at_limit(&limit),
            Some(limit) => format!("the run reached the {limit}"),
            None if !self.has_model(task.purpose()) => {
                format!("the model profile `{}` is not configured", self.catalog.agent().profile(task.purpose()))
            }
            None => match self.ask_first_cleared(id, task, complaint) {
                Pass::Cleared => return Flow::Again,
                Pass::Waiting => return Flow::Blocked,
                Pass::Denied(_, findings) => format!("the model gate refused: {}", text::list(findings, 8)),
            },
        };
        self.emit(Event::ModelSkipped { why: why.clone() });
        self.do_without(task, why);
        Flow::Again
    }

    /// A profile that the gate refuses gives way to its fallback, which the gate is asked about in turn.
    fn ask_first_cleared(&mut self, id: usize, task: &Task, complaint: Option<&str>) -> Pass {
        let mut findings = Vec::new();
        for profile in self.state.consult.as_ref().map(|consult| self.profiles_to_ask(consult)).unwrap_or_default() {
            match self.send_consult(id, task, complaint, profile) {
                Pass::Denied(Refusal::Policy, more) => findings.extend(more),
                other => return other,
            }
        }
        findings.dedup();
        Pass::Denied(Refusal::Policy, findings)
    }

    pub(super) fn model_returned(&mut self, ticket: &Ticket, outcome: Result<ModelReply, ModelError>) {
        let awaited = self
            .state
            .consult
            .as_ref()
            .filter(|consult| (consult.id, consult.attempts, consult.due) == (ticket.id, ticket.attempt, None));
        let Some((task, is_reask)) = awaited.map(|consult| (consult.task.clone(), consult.complaint.is_some())) else {
            return;
        };
        match outcome {
            Ok(reply) => {
                // What a ranking says is recorded once, by name.
                let text = if matches!(task, Task::Embed(_)) { String::new() } else { reply.text.clone() };
                self.emit(Event::ModelReplied { reply: ModelReply { text, ..reply.clone() } });
                match self.interpret(&task, &reply) {
                    Ok(()) => {}
                    Err(complaint) if !is_reask && task != Task::Plan => {
                        self.emit(Event::ModelWanted { task, complaint: Some(complaint) })
                    }
                    Err(complaint) => self.unusable(&task, complaint),
                }
            }
            Err(error) => {
                let retry_at = self.state.consult.as_ref().and_then(|consult| self.next_attempt(consult, &error));
                let why = format!("the model failed: {}", error.message);
                self.emit(Event::ModelFailed { error, retry_at });
                match self.limit_reached() {
                    _ if retry_at.is_some() => {}
                    Some(limit) if task != Task::Reply => drop(self.end_at_limit(&limit)),
                    _ => self.do_without(&task, why),
                }
            }
        }
    }

    /// The error is what to tell the model when it is asked again.
    fn interpret(&mut self, task: &Task, reply: &ModelReply) -> Result<(), String> {
        match reply.stop {
            Stop::CutOff => return Err("the reply was cut off, so none of it was used; reply more briefly".into()),
            Stop::Refused => return Err("the model declined to answer".into()),
            Stop::Unreadable => {
                return Err("the reply was not one JSON object with \"action\" and \"arguments\"".into());
            }
            Stop::Complete => {}
        }
        let json = || read_json(reply.calls.first().map_or(&reply.text, |call| &call.arguments));
        match task {
            Task::Decide => self.decide(reply),
            Task::Reply if reply.text.trim().is_empty() => return Err("the reply was empty".into()),
            Task::Reply => self.emit(Event::Ended {
                status: Status::Finished,
                reason: None,
                reply: Some(reply.text.trim().into()),
            }),
            Task::Judge(judgement) => {
                let json = json()?;
                let reason = text::clip(json["reason"].as_str().unwrap_or_default(), 400);
                self.emit(Event::Scored { judgement: judgement.clone(), score: Value::Number(score(&json)?), reason });
            }
            Task::Extract | Task::Classify => self.sort_message(&json()?)?,
            Task::Plan => self.receive_plan(&json()?),
            Task::Verify => self.receive_verification(score(&json()?)?, &json()?),
            Task::Triage => self.receive_triage(&json()?)?,
            Task::Replan(scope) => self.receive_change(*scope, &json()?)?,
            Task::Diagnose { alarm, rung, causes } => self.receive_diagnosis(alarm, *rung, causes, Some(&json()?))?,
            Task::Embed(query) => self.receive_ranking(query, Ok(&reply.text)),
            Task::Shortlist { .. } => self.receive_shortlist(task, &json()?),
            Task::Summarize => self.emit(Event::Summarized {
                text: Some(text::clip(reply.text.trim(), 2000)).filter(|text| !text.is_empty()),
            }),
            Task::Supervise => {
                let json = json()?;
                let on_track = json["on_track"].as_bool().ok_or("\"on_track\" must be true or false")?;
                self.emit(Event::Supervised {
                    drift: (!on_track).then(|| {
                        text::clip(json["reason"].as_str().unwrap_or("the work has drifted from the goal"), 400)
                    }),
                });
            }
        }
        Ok(())
    }

    /// The model answered, and nothing usable came of it.
    fn unusable(&mut self, task: &Task, complaint: String) {
        match task {
            Task::Decide => self.emit(Event::Told { text: format!("Your last reply was not used: {complaint}.") }),
            Task::Extract | Task::Classify => self.leave_unsorted(complaint),
            Task::Plan => self.emit(Event::PlanRejected { issues: vec![complaint] }),
            _ => self.do_without(task, format!("the model's reply could not be used: {complaint}")),
        }
    }

    /// What happens when a model cannot be had. Nothing counts as passed for lack of one.
    fn do_without(&mut self, task: &Task, why: String) {
        match task {
            Task::Decide | Task::Classify => drop(self.interrupt(why)),
            Task::Judge(_) => drop(self.interrupt(format!("a criterion could not be judged: {why}"))),
            Task::Reply => self.emit(Event::Ended {
                status: Status::Finished,
                reason: Some(format!("the reply is missing: {why}")),
                reply: None,
            }),
            Task::Extract => self.leave_unsorted(why),
            Task::Plan | Task::Verify if self.plans_need_review() => {
                self.interrupt(format!("there is no plan to review: {why}"));
            }
            Task::Plan | Task::Verify => self.emit(Event::Planned { plan: None, note: Some(why) }),
            Task::Triage | Task::Replan(_) => self.abandon_replan(why),
            Task::Diagnose { alarm, rung, causes } => drop(self.receive_diagnosis(alarm, *rung, causes, None)),
            Task::Supervise => self.emit(Event::Supervised { drift: None }),
            Task::Embed(query) => self.receive_ranking(query, Err(why)),
            Task::Shortlist { .. } => self.receive_shortlist(task, &Json::Null),
            Task::Summarize => self.emit(Event::Summarized { text: None }),
        }
    }
}

fn score(json: &Json) -> Result<Decimal, String> {
    match Value::from_json(json.get("score").unwrap_or(json)) {
        Value::Number(score) if (Decimal::ZERO..=Decimal::ONE).contains(&score) => Ok(score),
        _ => Err("\"score\" must be a number from 0 to 1".into()),
    }
}
