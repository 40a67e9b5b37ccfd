//! A run as the outside sees it. The JSON field names are fixed.

use std::collections::BTreeMap;

use belay_ir::{FactRef, Value, text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::log::{Change, Remedy, Rollback};
pub use crate::log::{Status, WaitKind};
use crate::state::State;
use crate::state::course::Made;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Report {
    pub run: String,
    pub agent: String,
    pub status: Status,
    pub reason: Option<String>,
    /// Null until the run has finished.
    pub output: Json,
    pub reply: Option<String>,
    /// `None` is unknown.
    pub criteria: BTreeMap<String, Option<bool>>,
    pub soft_misses: Vec<String>,
    pub inputs: BTreeMap<String, Json>,
    pub facts: BTreeMap<String, FactReport>,
    /// What the goal still lacks.
    pub missing: Vec<String>,
    pub waiting: Option<Waiting>,
    pub usage: Usage,
    /// The constraints that the user added, by name.
    #[serde(default)]
    pub constraints: BTreeMap<String, String>,
    #[serde(default)]
    pub corrections: Vec<Correction>,
    /// Writes that rest on a fact that has since been corrected, and were not undone.
    #[serde(default)]
    pub standing: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FactReport {
    /// For a keyed fact, an object of all its entries.
    pub value: Json,
    /// For a keyed fact, that of its least trusted entry.
    pub trust: Trust,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub keys: BTreeMap<String, Trust>,
}

/// From least to most trusted. Only the last two are usable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Trust {
    Invalid,
    Dirty,
    Suspicious,
    Available,
    Verified,
}

impl Trust {
    pub fn name(self) -> &'static str {
        match self {
            Self::Invalid => "invalid",
            Self::Dirty => "dirty",
            Self::Suspicious => "suspicious",
            Self::Available => "available",
            Self::Verified => "verified",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Waiting {
    pub id: String,
    pub kind: WaitKind,
    /// The question, the rules' messages, or in a conversation what the agent last said.
    pub prompt: String,
    /// The type of the answer.
    pub expects: Option<String>,
    pub action: Option<String>,
    pub args: Json,
    pub rules: Vec<String>,
    /// For an approval: `user` or `approver`, and until when.
    pub of: Option<String>,
    pub expires: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Usage {
    pub rounds: u64,
    pub model_calls: u64,
    pub action_calls: u64,
    pub tokens: u64,
    pub replans: u64,
    pub cost: f64,
}

/// One correction, with its four points.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Correction {
    /// The round after which it fired.
    pub round: u32,
    pub event: String,
    pub message: String,
    /// `retry`, `rollback`, `replan step`, `replan local`, `replan global`, `clarify` or `interrupt`.
    pub correction: String,
    pub failed_at: Point,
    pub root_cause: Option<Point>,
    /// For a reading that was read again: whether it had been wrong.
    pub confirmed: Option<bool>,
    /// A checkpoint, or `start`.
    pub restored: Option<String>,
    /// The step, or without a plan the action, from which work starts again.
    pub restart: Option<String>,
    pub kept: Vec<String>,
    pub redone: Vec<String>,
    pub undone: Vec<String>,
    #[doc(hidden)]
    #[schemars(with = "Vec<Json>")]
    pub steps: Vec<Change>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Point {
    pub step: Option<String>,
    /// The action, or for a failed check its name.
    pub name: Option<String>,
    pub fact: Option<String>,
}

/// A call as a person would write it.
#[doc(hidden)]
pub fn call_title(action: &str, args: &Value) -> String {
    format!(
        "{action}({})",
        text::list(args.as_map().into_iter().flatten().map(|(name, value)| format!("{name}: {}", value.brief())), 8)
    )
}

impl State {
    pub(crate) fn usage(&self) -> Usage {
        let spent = self.spent();
        let cost = Value::Number(spent.cost).to_json().as_f64().unwrap_or_default();
        Usage {
            rounds: spent.rounds,
            model_calls: spent.model_calls,
            action_calls: spent.action_calls,
            tokens: spent.tokens,
            replans: spent.replans,
            cost,
        }
    }

    pub(crate) fn report(&self) -> Report {
        let (agent, standing) = (self.agent(), self.standing());
        let input =
            |name: &belay_ir::Name| Some((name.to_string(), self.facts.value(&FactRef::whole(name))?.to_json()));
        Report {
            run: self.run.to_string(),
            agent: agent.name.to_string(),
            status: self.status,
            reason: self.ending.reason.clone(),
            output: self
                .ending
                .output
                .as_ref()
                .filter(|_| self.status == Status::Finished)
                .map_or(Json::Null, Value::to_json),
            reply: self.ending.reply.clone(),
            criteria: standing
                .criteria
                .iter()
                .map(|(criterion, weighed)| (criterion.name.to_string(), weighed.truth.clone().ok()))
                .collect(),
            soft_misses: agent
                .soft
                .iter()
                .filter(|soft| self.view().truth(&soft.expr) != Ok(true))
                .map(|soft| soft.name.to_string())
                .collect(),
            inputs: agent.inputs.iter().filter_map(|each| input(&each.field.name)).collect(),
            facts: agent.facts.keys().filter_map(|name| Some((name.to_string(), self.fact_report(name)?))).collect(),
            missing: standing.needs.names().collect(),
            waiting: self.wait.as_ref().filter(|_| self.status == Status::Waiting).map(waiting),
            usage: self.usage(),
            constraints: self
                .constraints
                .iter()
                .map(|constraint| (constraint.name.to_string(), constraint.requirement.to_string()))
                .collect(),
            corrections: self.course.corrections.iter().map(|made| self.correction(made)).collect(),
            standing: self.writes_in_question().map(|id| self.calls[id].title()).collect(),
        }
    }

    fn fact_report(&self, name: &belay_ir::Name) -> Option<FactReport> {
        let whole = FactRef::whole(name);
        let keyed =
            || self.facts.within(&whole).filter_map(|(fact, entry)| Some((fact.key.as_ref()?.to_string(), entry)));
        Some(FactReport {
            value: self.facts.get(&whole).map_or_else(
                || keyed().map(|(key, entry)| (key, entry.value.to_json())).collect(),
                |entry| entry.value.to_json(),
            ),
            trust: self.facts.within(&whole).map(|(_, entry)| entry.trust()).min()?,
            keys: keyed().map(|(key, entry)| (key, entry.trust())).collect(),
        })
    }

    fn correction(&self, made: &Made) -> Correction {
        let (alarm, text) = (&made.alarm, |name: &Option<belay_ir::Name>| name.as_ref().map(ToString::to_string));
        let (correction, rollback, steps): (String, Option<&Rollback>, &[Change]) = match &made.remedy {
            Remedy::Rollback(rollback) => ("rollback".into(), Some(rollback), &[]),
            Remedy::Replan { scope, changes, retracted, .. } => {
                (format!("replan {scope}"), retracted.as_deref(), changes)
            }
            Remedy::Retry { .. } => ("retry".into(), None, &[]),
            Remedy::Clarify { .. } => ("clarify".into(), None, &[]),
            Remedy::Interrupt | Remedy::Tell => ("interrupt".into(), None, &[]),
        };
        let names = |part: fn(&Rollback) -> &Vec<belay_ir::Name>| {
            rollback.into_iter().flat_map(part).map(ToString::to_string).collect()
        };
        let failed = alarm.call.map(|id| self.calls[id].proposal.action.clone()).or(alarm.subject.clone());
        let cause = rollback.map(|rollback| &rollback.cause);
        Correction {
            round: made.round,
            event: alarm.title(),
            message: alarm.message.clone(),
            correction,
            failed_at: Point { step: text(&alarm.step), name: text(&failed), fact: None },
            root_cause: cause.map(|cause| Point {
                step: text(&cause.step),
                name: Some(cause.action.to_string()),
                fact: Some(cause.fact.to_string()),
            }),
            confirmed: made.confirmed,
            restored: rollback.map(|rollback| text(&rollback.restored).unwrap_or_else(|| "start".into())),
            restart: cause.map(|cause| text(&cause.step).unwrap_or_else(|| cause.action.to_string())),
            kept: names(|rollback| &rollback.kept),
            redone: names(|rollback| &rollback.redone),
            undone: rollback
                .into_iter()
                .flat_map(|rollback| &rollback.undo)
                .map(|id| self.calls[*id].title())
                .collect(),
            steps: steps.to_vec(),
        }
    }
}

fn waiting(wait: &crate::log::Wait) -> Waiting {
    Waiting {
        id: wait.id.clone(),
        kind: wait.kind,
        prompt: wait.prompt.clone(),
        expects: wait.expects.clone(),
        action: wait.call.as_ref().map(|(action, _)| action.to_string()),
        args: wait.call.as_ref().map_or(Json::Null, |(_, args)| args.to_json()),
        rules: wait.rules.clone(),
        of: wait.of.map(|party| if party == belay_policy::Party::User { "user" } else { "approver" }.into()),
        expires: wait.expires.map(|time| time.to_string()),
    }
}
