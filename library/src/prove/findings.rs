//! What can never happen in a project's agents.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use belay_compiler::internal::{Kind, Workspace};
use belay_ir::sources::Sources;
use belay_prover::Solver;
use belay_runtime::Disk;

use super::{Clock, Finding, Unit};
use crate::Error;
use crate::files::folder_of;
use crate::test::beside;

pub(super) fn of(units: &[Unit], solver: &mut Solver, deadline: Instant) -> Result<Vec<Finding>, Error> {
    // An agent is looked at in its own file if that is given, and else in the first that tests it.
    let (mut agents, mut seen) = (Vec::new(), BTreeSet::new());
    for is_imported in [false, true] {
        for unit in units {
            for agent in unit.program.agents.iter().filter(|agent| agent.imported == is_imported) {
                let is_tested = unit.program.tests.iter().any(|test| test.agent == agent.name);
                if seen.insert((folder_of(unit.file)?, agent.name.clone())) && is_tested || !is_imported {
                    agents.push((unit, agent));
                }
            }
        }
    }

    let mut clock = Clock { deadline, questions_left: agents.len() };
    // Agents may share a policy, and a rule is alive if it may fire for any of them.
    let (mut findings, mut rules) = (Vec::new(), BTreeMap::new());
    for (unit, agent) in agents {
        let survey = unit.with_prover(solver, |prover| prover.survey(&agent.name, clock.next_deadline()))?;
        let mut index = None;
        let mut add = |kind, declared, name: &str, message| {
            let symbols = &index.get_or_insert_with(|| Workspace::index(unit.file, &Disk)).symbols;
            let mut named = symbols.iter().filter(|symbol| symbol.kind == declared && symbol.name == name);
            let place = named.find(|symbol| ["", &agent.name].contains(&symbol.agent())).map(|symbol| &symbol.place);
            let file = place.map_or_else(|| unit.file.display().to_string(), |place| place.file().into());
            findings.push(Finding { kind, file, line: place.map(|place| place.line_column().0), message });
        };
        for (action, why) in survey.actions {
            add("action-never-allowed", Kind::Action, &action, why);
        }
        if let Some(why) = survey.goal {
            add("goal-never-holds", Kind::Agent, &agent.name, why);
        }
        if let Some(trouble) = survey.trouble {
            add(
                "not-surveyed",
                Kind::Agent,
                &agent.name,
                format!("not every rule and action of `{}` was looked at: {trouble}", agent.name),
            );
        }
        for ((path, line), may_fire) in survey.rules {
            let file = beside(unit.file, &path);
            rules.entry((Disk.identify(file.as_ref()), line)).or_insert((file, false)).1 |= may_fire;
        }
    }
    for ((_, line), (file, _)) in rules.into_iter().filter(|(_, (_, may_fire))| !may_fire) {
        let message = "this rule can never fire, for any arguments that fit their types and any facts".into();
        findings.push(Finding { kind: "rule-never-fires", file, line: Some(line), message });
    }
    Ok(findings)
}
