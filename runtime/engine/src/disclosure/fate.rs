//! What became of something that a run asked a person.

use belay_ir::exact_json;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value as Json;

use crate::disclosure::Disclosure;
use crate::disclosure::report::waiting;
use crate::log::{Event, Record, Wait, WaitsOn};
use crate::report::Waiting;

/// A wait as it was last put, and each answer that it has had.
pub struct Fate {
    pub wait: Waiting,
    pub answers: Vec<Settlement>,
}

#[derive(Serialize, JsonSchema)]
pub struct Settlement {
    /// `approved`, `rejected`, `happened`, `did_not_happen` or `answered`.
    said: &'static str,
    /// Empty if that is not known.
    by: String,
    at: String,
    reason: String,
    /// The arguments that the approver changed, or null.
    #[serde(with = "exact_json")]
    #[schemars(with = "Json")]
    changed: Json,
}

impl Fate {
    /// `None` if the run has never waited for that.
    pub(crate) fn of(shown: Disclosure, records: &[Record], id: &str) -> Option<Self> {
        // A sub-agent's wait is recorded before its caller's, so the first is that of the agent which asks.
        let (start, asked) = records.iter().enumerate().find_map(|(at, record)| Some((at, put_by(record, id)?)))?;
        let latest = records.iter().rev().find_map(|record| put_by(record, id))?;
        let (path, mut answers) = (records[start].event.innermost().0, Vec::new());
        let (mut on, mut changed) = (asked.on.clone(), Json::Null);
        for (position, record) in records.iter().enumerate().skip(start) {
            let (its_path, event) = record.event.innermost();
            let settlement = |said, by: &str, reason: &str, changed| Settlement {
                said,
                by: by.into(),
                at: record.at.to_string(),
                reason: shown.text(reason),
                changed,
            };
            match (event, &on) {
                _ if its_path != path => {}
                (Event::Amended { call, changed: args }, _) if asked.call_id() == Some(*call) => {
                    let asker = Disclosure { state: shown.state.descend(&path).unwrap_or(shown.state), ..shown };
                    let action = asked.call.as_ref().map_or("", |(action, _)| action);
                    changed = asker
                        .state
                        .catalog
                        .action(action)
                        .map_or(Json::Null, |_| asker.args(action, args).to_tagged_json());
                    // The change is followed by a request for the new call, which its author grants.
                    if let Some((_, Event::ApprovalAsked { subject, .. })) =
                        records.get(position + 1).map(|next| next.event.innermost())
                    {
                        on = WaitsOn::Approval(subject.clone());
                    }
                }
                (Event::ApprovalAsked { subject, party, .. }, WaitsOn::Approval(own))
                    if subject == own && Some(*party) == asked.of && on == asked.on =>
                {
                    break;
                }
                (Event::ApprovalAnswered { subject, party, granted, by, reason, .. }, WaitsOn::Approval(own))
                    if subject == own && Some(*party) == asked.of =>
                {
                    answers.push(settlement(
                        if *granted { "approved" } else { "rejected" },
                        by,
                        reason,
                        changed.take(),
                    ));
                    if on != asked.on {
                        break;
                    }
                }
                _ => {
                    if let Some(said) = answer_to(&on, event) {
                        answers.push(settlement(said, signer(&records[position..]), "", Json::Null));
                        break;
                    }
                }
            }
        }
        let mut wait = waiting(shown.wait(latest));
        // Only a sub-agent that is still at work knows what was hidden in its call.
        if !shown.is_open && !path.is_empty() {
            (wait.prompt, wait.args, wait.rules) = Default::default();
            answers.iter_mut().for_each(|answer| answer.reason.clear());
        }
        Some(Self { wait, answers })
    }
}

fn put_by<'r>(record: &'r Record, id: &str) -> Option<&'r Wait> {
    let Event::Waiting { wait, others } = record.event.innermost().1 else { return None };
    others.iter().chain([wait]).find(|wait| wait.id == id)
}

fn answer_to(on: &WaitsOn, event: &Event) -> Option<&'static str> {
    match (on, event) {
        (WaitsOn::Outcome(own), Event::Disproved { call, .. }) if own == call => Some("did_not_happen"),
        (WaitsOn::Outcome(own), Event::Succeeded { call, .. } | Event::Held { call, .. }) if own == call => {
            Some("happened")
        }
        (WaitsOn::Outcome(own), Event::Failed { call, took_effect: true, .. }) if own == call => Some("happened"),
        (WaitsOn::Result(own), Event::Succeeded { call, .. }) if own == call => Some("answered"),
        (WaitsOn::Argument(own, _), Event::ArgumentGiven { call, .. }) if own == call => Some("answered"),
        (WaitsOn::Input(own), Event::UserSet { fact, .. }) if *own == fact.name => Some("answered"),
        (WaitsOn::Message, Event::Message { .. }) => Some("answered"),
        _ => None,
    }
}

/// Who signed the step that these records begin in.
fn signer(records: &[Record]) -> &str {
    let step = records.iter().take_while(|record| record.at == records[0].at);
    let mut signers = step.filter_map(|record| if let Event::Signed { by } = &record.event { Some(by) } else { None });
    signers.next().map_or("", |by| by)
}
