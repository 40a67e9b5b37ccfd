//! What the tests reached: actions that were called, constraints that bit, triggers and Rego rules that fired.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use belay_engine::RuleAt;
use belay_engine::log::{Alarm, CallId, Event, Record};
use belay_ir::sources::Sources;
use belay_ir::{Agent, Name, Program, Signal, Trigger};
use belay_runtime::Disk;
use serde::Serialize;

use super::beside;

/// How much of the agents and their policies the tests reached.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Coverage {
    pub actions: Share,
    pub constraints: Share,
    pub triggers: Share,
    pub rules: Share,
}

/// How many of one kind there are, and those that no test reached.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Share {
    pub total: usize,
    pub reached: usize,
    pub missed: Vec<String>,
}

impl Coverage {
    /// Each kind with its name.
    pub fn kinds(&self) -> [(&'static str, &Share); 4] {
        [
            ("actions", &self.actions),
            ("constraints", &self.constraints),
            ("triggers", &self.triggers),
            ("rules", &self.rules),
        ]
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Action,
    Constraint,
    Trigger,
    Rule,
}

/// What some runs of one file's agents reached.
#[derive(Default)]
pub(super) struct Reached {
    /// Each with the name of its agent, then its own.
    parts: BTreeSet<(Kind, Name, Name)>,
    pub(super) rules: BTreeSet<String>,
}

/// An agent or a sub-agent within a run.
struct Running<'a> {
    agent: &'a Agent,
    /// The action of each call so far.
    calls: Vec<&'a Name>,
}

impl Reached {
    pub(super) fn note(&mut self, program: &Program, records: &[Record]) {
        // By the calls that lead to each.
        let mut running: BTreeMap<Vec<CallId>, Running> = BTreeMap::new();
        for record in records {
            let mut event = &record.event;
            let mut path = Vec::new();
            while let Event::Sub { call, event: inner } = event {
                path.push(*call);
                event = inner;
            }
            if let Event::Started { agent: name, .. } = event
                && let Some(agent) = program.agents.iter().find(|agent| agent.name == *name)
            {
                running.insert(path, Running { agent, calls: Vec::new() });
            } else if let Some(running) = running.get_mut(&path) {
                self.note_event(running, event);
            }
        }
    }

    fn note_event<'a>(&mut self, running: &mut Running<'a>, event: &'a Event) {
        let agent = running.agent;
        match event {
            Event::Proposed { proposal, .. } => running.calls.push(&proposal.action),
            Event::Sent { call, .. } => {
                if let Some(action) = running.calls.get(*call) {
                    self.reach(Kind::Action, agent, action);
                }
            }
            Event::Refused { findings, .. } => {
                for finding in findings {
                    self.reach(Kind::Constraint, agent, &finding.rule);
                }
            }
            Event::Round { withheld, .. } => {
                for withheld in withheld.iter().filter(|withheld| !withheld.why.contains("it needs ")) {
                    self.reach(Kind::Constraint, agent, &withheld.rule);
                }
            }
            Event::Corrected { alarm, .. } | Event::ReplanBegan { alarm, .. } => self.note_alarm(agent, alarm),
            _ => {}
        }
    }

    fn note_alarm(&mut self, agent: &Agent, alarm: &Alarm) {
        let is_check =
            matches!(alarm.signal, Signal::ConstraintViolated | Signal::CheckpointFailed | Signal::AssumptionBroken);
        if is_check && let Some(name) = &alarm.subject {
            self.reach(Kind::Constraint, agent, name);
        }
        for (_, rule) in &alarm.barred {
            self.reach(Kind::Constraint, agent, rule);
        }
        if let Some(trigger) = trigger_of(agent, alarm) {
            self.reach(Kind::Trigger, agent, &title(trigger));
        }
    }

    fn reach(&mut self, kind: Kind, agent: &Agent, name: &str) {
        self.parts.insert((kind, agent.name.clone(), name.into()));
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.parts.extend(other.parts);
        self.rules.extend(other.rules);
    }
}

/// The narrowest for the event, unless a checkpoint has its own `else`.
fn trigger_of<'a>(agent: &'a Agent, alarm: &Alarm) -> Option<&'a Trigger> {
    if alarm.signal == Signal::CheckpointFailed {
        let failed = agent.checkpoints.iter().find(|checkpoint| Some(&checkpoint.name) == alarm.subject.as_ref());
        if failed.is_some_and(|checkpoint| !checkpoint.otherwise.is_empty()) {
            return None;
        }
    }
    let triggers = || agent.triggers.iter().filter(|trigger| trigger.signal == alarm.signal);
    let narrow = triggers().find(|trigger| trigger.subject == alarm.subject);
    narrow.or_else(|| triggers().find(|trigger| trigger.subject.is_none()))
}

fn title(trigger: &Trigger) -> String {
    match &trigger.subject {
        Some(subject) => format!("on {}({subject})", trigger.signal.name()),
        None => format!("on {}", trigger.signal.name()),
    }
}

/// Something that a test may reach: its kind, its file, and what tells it from the others there.
type Part = (Kind, PathBuf, String);

#[derive(Default)]
pub(super) struct Tracker {
    /// Each with how it is shown.
    all: BTreeMap<Part, String>,
    reached: BTreeSet<Part>,
}

impl Tracker {
    pub(super) fn expect(&mut self, file: &Path, agent: &Agent, rules: &[RuleAt]) {
        for rule in rules {
            let shown = format!("{}: {}", beside(file, &rule.id()), rule.name);
            self.all.insert(rule_part(file, &rule.id()), shown);
        }
        // An imported agent is counted in its own file.
        if agent.imported {
            return;
        }
        let mut expect = |kind, name: &str| {
            let name = format!("{}: {name}", agent.name);
            self.all.insert((kind, file.into(), name.clone()), name);
        };
        for action in &agent.actions {
            expect(Kind::Action, &action.name);
            for constraint in &action.constraints {
                expect(Kind::Constraint, &constraint.name);
            }
        }
        for condition in agent.hard.iter().chain(&agent.assumptions) {
            expect(Kind::Constraint, &condition.name);
        }
        for checkpoint in &agent.checkpoints {
            expect(Kind::Constraint, &checkpoint.name);
        }
        for trigger in &agent.triggers {
            expect(Kind::Trigger, &title(trigger));
        }
    }

    pub(super) fn note(&mut self, file: &Path, reached: Reached) {
        for (kind, agent, name) in reached.parts {
            self.reached.insert((kind, file.into(), format!("{agent}: {name}")));
        }
        self.note_fired(file, &reached.rules);
    }

    pub(super) fn note_fired(&mut self, file: &Path, rules: &BTreeSet<String>) {
        for id in rules {
            self.reached.insert(rule_part(file, id));
        }
    }

    pub(super) fn finish(self) -> Coverage {
        let mut coverage = Coverage::default();
        for (part, shown) in self.all {
            let share = match part.0 {
                Kind::Action => &mut coverage.actions,
                Kind::Constraint => &mut coverage.constraints,
                Kind::Trigger => &mut coverage.triggers,
                Kind::Rule => &mut coverage.rules,
            };
            share.total += 1;
            if self.reached.contains(&part) {
                share.reached += 1;
            } else {
                share.missed.push(shown);
            }
        }
        coverage
    }
}

/// Agents may reach one policy by different paths. The line is padded so that rules sort by it.
fn rule_part(agent_file: &Path, id: &str) -> Part {
    let (path, line) = id.rsplit_once(':').unwrap_or_default();
    (Kind::Rule, Disk.identify(beside(agent_file, path).as_ref()), format!("{line:>8}"))
}
