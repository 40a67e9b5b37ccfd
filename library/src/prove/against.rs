//! Each agent's own policies beside others, which take the place of all but the ready-made ones.

use std::path::{Path, PathBuf};
use std::time::Instant;

use belay_engine::{Policies, Verdict, collect_policies, is_ready_made};
use belay_ir::{Agent, PolicySet, Value, text, written};
use belay_prover::{Difference, Solver};
use belay_runtime::Disk;
use serde_json::json;

use super::{Claim, Clock, Unit};
use crate::{Error, Project, RunError};

pub(super) fn compare(
    project: &Project,
    units: &[Unit],
    paths: &[PathBuf],
    (solver, deadline): (&mut Solver, Instant),
    record: &mut dyn FnMut(Claim),
) -> Result<(), Error> {
    let named = text::list(paths.iter().map(|path| path.display()), 4);
    let mut agents = Vec::new();
    for unit in units {
        let own = unit.program.agents.iter().filter(|agent| !agent.imported || units.len() == 1);
        for agent in own.filter(|agent| !is_a_sub_agent(unit, agent)) {
            let mut alone = project.clone();
            alone.files.retain(|file| file == unit.file);
            alone.agent_under(Some(&agent.name), paths)?;
            let others = unit.program.agents.iter().map(|each| instead(each, paths)).collect::<Result<Vec<_>, _>>()?;
            agents.push((unit, agent, others));
        }
    }

    let mut clock = Clock { deadline, questions_left: 2 * agents.len() };
    for (unit, agent, others) in &agents {
        let sides = [("the agent's own policies", &unit.policies), (&*named, others)];
        for [(strict_name, strict), (loose_name, loose)] in [sides, [sides[1], sides[0]]] {
            let (started, deadline) = (Instant::now(), clock.next_deadline());
            let outcome = unit.with_prover(solver, |prover| prover.loosened(&agent.name, strict, loose, deadline))?;
            let text = format!("no call that is stopped by {strict_name} is let through by {loose_name}");
            let claim = Claim::new(&format!("{} against {named}", agent.name), &text, unit.file, None, started);
            record(claim.decided(outcome, |claim, found| describe(claim, &found, [strict_name, loose_name])));
        }
    }
    Ok(())
}

/// It is compared along with the agent that it works for.
fn is_a_sub_agent(unit: &Unit, agent: &Agent) -> bool {
    let mut actions = unit.program.agents.iter().flat_map(|other| &other.actions);
    actions.any(|action| action.via == belay_ir::Via::Agent(agent.name.clone()))
}

fn instead(agent: &Agent, paths: &[PathBuf]) -> Result<Policies, Error> {
    let mut set = PolicySet::default();
    let ready_made = agent.policy.roots.iter().filter(|root| is_ready_made(root)).cloned();
    for root in ready_made.chain(paths.iter().map(|path| path.display().to_string())) {
        set.add(collect_policies(&Disk, Path::new(""), &root)?);
    }
    Policies::load(&set)
        .map_err(|_| RunError::Definition(format!("the policies for `{}` do not load", agent.name)).into())
}

fn describe(claim: &mut Claim, found: &Difference, [strict, loose]: [&str; 2]) {
    let ruling = |verdict: &Verdict| match verdict.grounds() {
        [] => "allow".into(),
        grounds => format!("{}: {}", verdict.ruling().name(), text::list(grounds, 4)),
    };
    let known = Value::from_iter(found.known.clone());
    let mut lines = vec![format!("{}({})", written::name(&found.action), written::fields(&found.args))];
    if belay_engine::principal(None).ok().as_ref() != Some(&found.principal) {
        lines.push(format!("as {}", written::value(&found.principal)));
    }
    if !found.known.is_empty() {
        lines.push(format!("knowing {}", written::fields(&known)));
    }
    lines.push(format!("under {strict}: {}", ruling(&found.stricter)));
    lines.push(format!("under {loose}: {}", ruling(&found.looser)));
    claim.why = Some(lines.join("\n"));
    claim.call = Some(json!({
        "action": found.action,
        "args": found.args.to_json(),
        "principal": found.principal.to_json(),
        "known": known.to_json(),
        "stricter": found.stricter,
        "looser": found.looser,
    }));
}
