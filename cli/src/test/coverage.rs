//! What the tests reached: actions that were called, constraints that bit, triggers and Rego rules that fired.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use belay_engine::RuleAt;
use belay_engine::log::{Alarm, CallId, Event, Record};
use belay_ir::sources::Sources;
use belay_ir::{Agent, Name, Program, Signal, Trigger};
use belay_runtime::Disk;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Action,
    Constraint,
    Trigger,
    Rule,
}

impl Kind {
    pub(super) const ALL: [(Self, &str); 4] = [
        (Self::Action, "actions"),
        (Self::Constraint, "constraints"),
        (Self::Trigger, "triggers"),
        (Self::Rule, "rules"),
    ];
}

/// What some runs of one file's agents reached.
#[derive(Default)]
pub(super) struct Reached {
    /// Each with its agent.
    parts: BTreeSet<(Kind, Name, Name)>,
    pub(super) rules: BTreeSet<String>,
}

#[derive(Default)]
pub(super) struct Coverage {
    /// By the file and the name that tell it from others, how it is shown.
    all: BTreeMap<(Kind, PathBuf, String), String>,
    reached: BTreeSet<(Kind, PathBuf, String)>,
}

impl Reached {
    pub(super) fn note(&mut self, program: &Program, records: &[Record]) {
        let mut agents: BTreeMap<Vec<CallId>, (&Agent, Vec<&Name>)> = BTreeMap::new();
        for record in records {
            let (mut event, mut path) = (&record.event, Vec::new());
            while let Event::Sub { call, event: inner } = event {
                path.push(*call);
                event = inner;
            }
            if let Event::Started { agent, .. } = event {
                agents.extend(
                    program
                        .agents
                        .iter()
                        .find(|each| each.name == *agent)
                        .map(|agent| (path.clone(), (agent, Vec::new()))),
                );
            }
            let Some((agent, calls)) = agents.get_mut(&path) else { continue };
            let mut reach = |kind, name: Name| self.parts.insert((kind, agent.name.clone(), name));
            match event {
                Event::Proposed { proposal, .. } => calls.push(&proposal.action),
                Event::Sent { call, .. } => {
                    calls.get(*call).into_iter().for_each(|action| _ = reach(Kind::Action, (*action).clone()))
                }
                Event::Refused { findings, .. } => {
                    findings.iter().for_each(|finding| _ = reach(Kind::Constraint, finding.rule.as_str().into()))
                }
                Event::Round { withheld, .. } => withheld
                    .iter()
                    .filter(|each| !each.why.contains("it needs "))
                    .for_each(|each| _ = reach(Kind::Constraint, each.rule.as_str().into())),
                Event::Corrected { alarm, .. } | Event::ReplanBegan { alarm, .. } => {
                    let is_check = matches!(
                        alarm.signal,
                        Signal::ConstraintViolated | Signal::CheckpointFailed | Signal::AssumptionBroken
                    );
                    alarm
                        .subject
                        .iter()
                        .filter(|_| is_check)
                        .for_each(|name| _ = reach(Kind::Constraint, name.clone()));
                    trigger_of(agent, alarm)
                        .into_iter()
                        .for_each(|trigger| _ = reach(Kind::Trigger, title(trigger).into()));
                }
                _ => {}
            }
        }
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.parts.extend(other.parts);
        self.rules.extend(other.rules);
    }
}

/// The narrowest for the event, unless a checkpoint has its own `else`.
fn trigger_of<'a>(agent: &'a Agent, alarm: &Alarm) -> Option<&'a Trigger> {
    let has_own = agent.checkpoints.iter().any(|each| {
        alarm.signal == Signal::CheckpointFailed
            && Some(&each.name) == alarm.subject.as_ref()
            && !each.otherwise.is_empty()
    });
    let applies = |trigger: &&Trigger| {
        !has_own && trigger.signal == alarm.signal && (trigger.subject.is_none() || trigger.subject == alarm.subject)
    };
    agent.triggers.iter().filter(applies).min_by_key(|trigger| trigger.subject.is_none())
}

fn title(trigger: &Trigger) -> String {
    format!(
        "on {}{}",
        trigger.signal.name(),
        trigger.subject.as_ref().map(|name| format!("({name})")).unwrap_or_default()
    )
}

impl Coverage {
    /// An imported agent is counted in its own file.
    pub(super) fn expect(&mut self, file: &Path, agent: &Agent, rules: &[RuleAt]) {
        let conditions = agent
            .hard
            .iter()
            .chain(&agent.assumptions)
            .chain(agent.actions.iter().flat_map(|action| &action.constraints));
        let constraints = conditions
            .map(|condition| &condition.name)
            .chain(agent.checkpoints.iter().map(|checkpoint| &checkpoint.name));
        let parts = (agent.actions.iter().map(|action| (Kind::Action, action.name.to_string())))
            .chain(constraints.map(|name| (Kind::Constraint, name.to_string())))
            .chain(agent.triggers.iter().map(|trigger| (Kind::Trigger, title(trigger))));
        for (kind, name) in parts.filter(|_| !agent.imported) {
            let name = format!("{}: {name}", agent.name);
            self.all.insert((kind, file.into(), name.clone()), name);
        }
        for rule in rules {
            self.all.insert(rule_key(file, &rule.id()), format!("{}: {}", super::beside(file, &rule.id()), rule.name));
        }
    }

    pub(super) fn note(&mut self, file: &Path, reached: Reached) {
        self.reached.extend(
            reached.parts.into_iter().map(|(kind, agent, name)| (kind, file.into(), format!("{agent}: {name}"))),
        );
        self.note_fired(file, reached.rules);
    }

    pub(super) fn note_fired(&mut self, file: &Path, rules: BTreeSet<String>) {
        self.reached.extend(rules.iter().map(|id| rule_key(file, id)));
    }

    /// How many of a kind there are, and those that no test reached.
    pub(super) fn of(&self, kind: Kind) -> (usize, Vec<&str>) {
        let all = self.all.iter().filter(|(key, _)| key.0 == kind);
        (
            all.clone().count(),
            all.filter(|(key, _)| !self.reached.contains(key)).map(|(_, shown)| shown.as_str()).collect(),
        )
    }
}

/// Agents may reach one policy by different paths.
fn rule_key(agent: &Path, id: &str) -> (Kind, PathBuf, String) {
    let (path, line) = id.rsplit_once(':').unwrap_or_default();
    (Kind::Rule, Disk.identify(super::beside(agent, path).as_ref()), format!("{line:>8}"))
}
