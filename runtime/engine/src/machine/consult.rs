//! Asking a model: the gate, retries, one re-ask, and where each kind of answer goes.

use belay_ir::{Name, Value, text};

use crate::input::Ticket;
use crate::journal::gate::Pass;
use crate::journal::{Flow, Journal};
use crate::log::{Event, Refusal, Status, Task};
use crate::machine::command::Outbox;
use crate::machine::{decide, funnel, messages, research, route};
use crate::model::{ModelError, ModelReply, Stop};
use crate::recovery::rung::Rung;
use crate::recovery::{change, planning, replan, rollback};
use crate::replies::{Complaint, Scoring, Shortlist, Supervision, parse};
use crate::state::calls::Phase;
use crate::state::round::Consult;

pub(super) fn drive(journal: &mut Journal, outbox: &mut Outbox) -> Option<Flow> {
    let state = journal.state();
    let consult = state.consult.as_ref()?;
    // Calls in flight end first, so that whatever the model leads to, none is left open.
    let has_calls_in_flight = state.calls.open.iter().any(|id| state.calls[*id].phase == Phase::InFlight);
    match consult.due {
        Some(due) if due > state.now => journal.wake_at(due),
        Some(_) if !has_calls_in_flight => {
            let (id, task, profiles) = (consult.id, consult.task.clone(), route::profiles_to_ask(journal, consult));
            return Some(ask(journal, outbox, id, &task, profiles));
        }
        _ => journal.blockers.busy = true,
    }
    Some(Flow::Blocked)
}

fn ask(journal: &mut Journal, outbox: &mut Outbox, id: usize, task: &Task, profiles: Vec<Name>) -> Flow {
    let purpose = task.purpose();
    let why = match journal.limit_reached() {
        Some(limit) if !matches!(task, Task::Reply | Task::Aside) => return journal.end_at_limit(&limit),
        Some(limit) => format!("the run reached the {limit}"),
        None if !journal.has_model(purpose) => {
            format!("the model profile `{}` is not configured", journal.agent().profile(purpose))
        }
        None => {
            // A profile that the gate refuses gives way to its fallback, which the gate is asked about in turn.
            let mut findings = Vec::new();
            for profile in profiles {
                match outbox.ask_model(journal, id, purpose, profile) {
                    Pass::Cleared => return Flow::Again,
                    Pass::Waiting => return Flow::Blocked,
                    Pass::Denied(Refusal::Policy, more) => findings.extend(more),
                    Pass::Denied(_, rejection) => {
                        findings = rejection;
                        break;
                    }
                }
            }
            findings.dedup();
            format!("the model gate refused: {}", text::list(findings, 8))
        }
    };
    journal.emit(Event::ModelSkipped { why: why.clone() });
    do_without(journal, task, why);
    Flow::Again
}

pub(super) fn returned(journal: &mut Journal, ticket: &Ticket, returned: Result<ModelReply, ModelError>) {
    let is_awaited =
        |consult: &&Consult| consult.is_in_flight() && (consult.id, consult.attempts) == (ticket.id, ticket.attempt);
    let Some(consult) = journal.state().consult.as_ref().filter(is_awaited).cloned() else { return };
    match returned {
        Ok(reply) => replied(journal, consult, reply),
        Err(mut error) => {
            journal.context.secrets.blank(&mut error.message);
            let retry_at = route::next_attempt(journal, &consult, &error);
            let why = format!("the model failed: {}", error.message);
            journal.emit(Event::ModelFailed { error, retry_at });
            if retry_at.is_none() {
                give_up(journal, &consult.task, why);
            }
        }
    }
}

fn replied(journal: &mut Journal, consult: Consult, reply: ModelReply) {
    // What a ranking says is recorded once, by name.
    let text = if matches!(consult.task, Task::Embed(_)) { String::new() } else { reply.text.clone() };
    journal.emit(Event::ModelReplied { reply: ModelReply { text, ..reply.clone() } });
    if let Some(why) = why_asking_again_is_futile(&reply) {
        return ask_another(journal, consult, why);
    }
    let Err(complaint) = interpret(journal, &consult.task, &reply) else { return };
    let complaint = complaint.to_string();
    match consult.task {
        Task::Plan => journal.emit(Event::PlanRejected { issues: vec![complaint] }),
        Task::Outline => research::reject_plan(journal, complaint),
        task if consult.complaint.is_none() => journal.emit(Event::ModelWanted { task, complaint: Some(complaint) }),
        Task::Decide => journal.emit(Event::Told { text: format!("Your last reply was not used: {complaint}.") }),
        Task::Extract | Task::Classify => messages::leave_unsorted(journal, complaint),
        task => do_without(journal, &task, format!("the model's reply could not be used: {complaint}")),
    }
}

/// The same model would refuse again, or again think until it has no room to answer.
fn why_asking_again_is_futile(reply: &ModelReply) -> Option<String> {
    let detail = reply.stop_detail.as_ref().map(|detail| format!(": {}", text::clip(detail, 300)));
    match reply.stop {
        Stop::Refused => Some(format!("the model refused to answer{}", detail.unwrap_or_default())),
        Stop::CutOff if reply.text.trim().is_empty() && reply.calls.is_empty() => {
            let detail = detail.unwrap_or_else(|| "; raise its profile's `max_tokens`".into());
            Some(format!("the model's reply was cut off before any answer{detail}"))
        }
        _ => None,
    }
}

fn ask_another(journal: &mut Journal, mut consult: Consult, why: String) {
    consult.failures.insert(consult.profile.clone(), Consult::RULED_OUT);
    if route::profiles_to_ask(journal, &consult).is_empty() {
        return give_up(journal, &consult.task, why);
    }
    consult.failures.retain(|_, count| *count == Consult::RULED_OUT);
    journal.emit(Event::ModelWanted { task: consult.task, complaint: consult.complaint });
    journal.emit(Event::ProfilesRuledOut { profiles: consult.failures.into_keys().collect() });
}

fn give_up(journal: &mut Journal, task: &Task, why: String) {
    match journal.limit_reached() {
        Some(limit) if !matches!(task, Task::Reply | Task::Aside) => {
            journal.end_at_limit(&limit);
        }
        _ => do_without(journal, task, why),
    }
}

fn interpret(journal: &mut Journal, task: &Task, reply: &ModelReply) -> Result<(), Complaint> {
    match reply.stop {
        Stop::Complete => {}
        Stop::CutOff => return Err(Complaint::CutOff),
        Stop::Refused | Stop::Unreadable => return Err(Complaint::Unreadable(reply.stop_detail.clone())),
    }
    let (words, json) = (reply.text.trim(), reply.calls.first().map_or(&reply.text, |call| &call.arguments));
    match task {
        Task::Decide => decide::take_reply(journal, reply),
        Task::Reply | Task::Aside if words.is_empty() => return Err(Complaint::Empty),
        Task::Aside => journal.emit(Event::SaidAside { text: words.into() }),
        Task::Reply => journal.emit(Event::Ended { status: Status::Finished, reason: None, reply: Some(words.into()) }),
        Task::Judge(judgement) => {
            let (score, scoring) = Scoring::parse(json)?;
            let (judgement, reason) = (judgement.clone(), scoring.reason.clip(400));
            journal.emit(Event::Scored { judgement, score: Value::Number(score), reason });
        }
        Task::Extract | Task::Classify => messages::sorted(journal, parse(json)?),
        Task::Plan => planning::drafted(journal, &parse(json)?),
        Task::Outline => research::outlined(journal, &parse(json)?),
        Task::Review => research::reviewed(journal, &parse(json)?),
        Task::Verify => {
            let (score, scoring) = Scoring::parse(json)?;
            planning::verified(journal, score, &scoring);
        }
        Task::Triage => replan::triaged(journal, &parse(json)?),
        Task::Replan(scope) => change::received(journal, *scope, &parse(json)?)?,
        Task::Diagnose { alarm, rung, causes } => {
            rollback::diagnosed(journal, Rung { alarm, position: *rung }, causes, Some(parse(json)?))?;
        }
        Task::Embed(topic) => funnel::ranked(journal, topic, &reply.text, None),
        Task::Shortlist { among, most } => funnel::shortlisted(journal, among, *most, &parse(json)?),
        Task::Summarize => {
            journal.emit(Event::Summarized { text: (!words.is_empty()).then(|| text::clip(words, 2000)) })
        }
        Task::Supervise => {
            let Supervision { on_track, reason } = parse(json)?;
            let why = if reason.is_empty() { "the work has drifted from the goal".into() } else { reason.clip(400) };
            journal.emit(Event::Supervised { drift: (!on_track).then_some(why) });
        }
    }
    Ok(())
}

/// What happens when a model cannot be had. Nothing counts as passed for lack of one.
fn do_without(journal: &mut Journal, task: &Task, why: String) {
    let handover = match task {
        Task::Decide | Task::Classify => why,
        Task::Outline => format!("the question could not be planned: {why}"),
        Task::Review => format!("the evidence could not be verified: {why}"),
        Task::Judge(_) => format!("a criterion could not be judged: {why}"),
        Task::Plan | Task::Verify if planning::needs_review(journal.state()) => {
            format!("there is no plan to review: {why}")
        }
        Task::Plan | Task::Verify => return planning::adopt(journal, None, Some(why)),
        Task::Reply => {
            let reason = Some(format!("the reply is missing: {why}"));
            return journal.emit(Event::Ended { status: Status::Finished, reason, reply: None });
        }
        Task::Aside => return,
        Task::Extract => return messages::leave_unsorted(journal, why),
        Task::Triage | Task::Replan(_) => return replan::abandon(journal, why),
        Task::Diagnose { alarm, rung, causes } => {
            return rollback::diagnosed(journal, Rung { alarm, position: *rung }, causes, None).unwrap_or_default();
        }
        Task::Supervise => return journal.emit(Event::Supervised { drift: None }),
        Task::Embed(topic) => return funnel::ranked(journal, topic, "", Some(why)),
        Task::Shortlist { among, most } => return funnel::shortlisted(journal, among, *most, &Shortlist::default()),
        Task::Summarize => return journal.emit(Event::Summarized { text: None }),
    };
    journal.interrupt(handover);
}
