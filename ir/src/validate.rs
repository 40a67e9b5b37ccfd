//! What the runtime relies on in a program that it did not see compiled.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Action, Agent, Due, Expr, Name, Pages, Poll, Posting, Program, Research, Via};

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Invalid {
    #[error("in {0} `{1}`, {2}")]
    In(&'static str, Name, Box<Invalid>),
    #[error("there is no {0} `{1}`")]
    Undeclared(&'static str, Name),
    #[error("the {0} `{1}` is declared twice")]
    DeclaredTwice(&'static str, Name),
    #[error("the {0} form a cycle through `{1}`")]
    Cycle(&'static str, Name),
    #[error("the goal has no criteria")]
    NoCriteria,
    #[error("the checkpoint `{0}` is due every 0 rounds")]
    NeverDue(Name),
    #[error("the timeout and the rate must be above zero")]
    NoTime,
    #[error("`poll` and `pages` are for a read, within their limits, and a page holds one list")]
    BadRepeat,
}

pub(crate) fn program(program: &Program) -> Result<(), Invalid> {
    let agents = distinct("agent", program.agents.iter().map(|agent| &agent.name))?;
    let mut calls = BTreeMap::new();
    for agent in &program.agents {
        one_agent(agent).map_err(|problem| Invalid::In("agent", agent.name.clone(), problem.into()))?;
        let subs: Vec<_> =
            agent.actions.iter().filter_map(|a| if let Via::Agent(sub) = &a.via { Some(sub) } else { None }).collect();
        subs.iter().try_for_each(|sub| exists("agent", sub, agents.contains(sub)))?;
        calls.insert(&agent.name, subs);
    }
    acyclic("sub-agents", calls)
}

fn one_agent(agent: &Agent) -> Result<(), Invalid> {
    let actions = distinct("action", agent.actions.iter().map(|action| &action.name))?;
    let values =
        distinct("input or fact", agent.inputs.iter().map(|input| &input.field.name).chain(agent.facts.keys()))?;
    let action = |name: &Name| exists("action", name, actions.contains(name));
    if agent.goal.is_some() && agent.criteria().is_empty() {
        return Err(Invalid::NoCriteria);
    }
    if agent.research.is_some() {
        exists("keyed fact", Research::EVIDENCE, agent.is_keyed(Research::EVIDENCE))?;
        exists("fact", Research::ANSWER, values.contains(&Name::from(Research::ANSWER)))?;
    }
    let mut checked = Ok(());
    for expr in agent.exprs() {
        expr.walk(&mut |part| {
            let found = match part {
                Expr::Fact(name) | Expr::Verified(name, None) => exists("fact", name, values.contains(name)),
                Expr::Entry(name, _) | Expr::Verified(name, Some(_)) => {
                    exists("keyed fact", name, agent.is_keyed(name))
                }
                Expr::Let(name) => exists("`let`", name, agent.lets.contains_key(name)),
                Expr::Called(name) => action(name),
                Expr::Total(name, _) => exists("ledger", name, agent.ledgers.contains_key(name)),
                _ => Ok(()),
            };
            checked = checked.clone().and(found);
        });
    }
    checked?;
    for declared in &agent.actions {
        one_action(agent, declared).map_err(|problem| Invalid::In("action", declared.name.clone(), problem.into()))?;
        declared
            .fallback
            .iter()
            .chain(&declared.probe)
            .chain(declared.undo.iter().map(|undo| &undo.action))
            .try_for_each(action)?;
    }
    agent.filters.iter().flat_map(|filter| &filter.actions).try_for_each(action)?;
    agent.memory.remember.keys().try_for_each(|name| exists("fact", name, agent.facts.contains_key(name)))?;
    for plan in &agent.plans {
        let steps = distinct("step", plan.steps.iter().map(|step| &step.name))?;
        plan.steps.iter().flat_map(|step| &step.using).try_for_each(action)?;
        plan.steps
            .iter()
            .flat_map(|step| &step.after)
            .try_for_each(|name| exists("step", name, steps.contains(name)))?;
        acyclic("steps", plan.steps.iter().map(|step| (&step.name, step.after.iter().collect())).collect())?;
    }
    for checkpoint in &agent.checkpoints {
        match &checkpoint.due {
            Due::BeforeAction(name) => action(name)?,
            Due::EveryRounds(0) => return Err(Invalid::NeverDue(checkpoint.name.clone())),
            Due::EveryRounds(_) | Due::AfterStep(_) => {}
        }
    }
    acyclic("fallbacks", agent.actions.iter().map(|action| (&action.name, action.fallback.iter().collect())).collect())
}

fn one_action(agent: &Agent, action: &Action) -> Result<(), Invalid> {
    distinct("parameter", action.params.iter().map(|param| &param.field.name))?;
    for provide in &action.provides {
        let declared = agent.facts.get(&provide.fact).is_some_and(|fact| fact.key.is_some() == provide.key.is_some());
        exists(if provide.key.is_some() { "keyed fact" } else { "plain fact" }, &provide.fact, declared)?;
    }
    action.invalidates.iter().try_for_each(|(name, _)| exists("fact", name, agent.facts.contains_key(name)))?;
    for Posting { ledger, .. } in &action.postings {
        exists("ledger", ledger, agent.ledgers.contains_key(ledger))?;
    }
    if action.timeout.0 <= 0 || action.rate.is_some_and(|rate| rate.calls == 0 || rate.per.0 <= 0) {
        return Err(Invalid::NoTime);
    }
    let is_bounded = |poll: &Poll| poll.every.0 > 0 && poll.within.0 / poll.every.0 <= Poll::MOST_REQUESTS;
    let has_items = |pages: &Pages| pages.most <= Pages::MOST && Pages::path_to_items(&action.result).is_some();
    let is_sound = action.is_read() && action.poll.iter().all(is_bounded) && action.pages.iter().all(has_items);
    if (action.poll.is_some() || action.pages.is_some()) && !is_sound {
        return Err(Invalid::BadRepeat);
    }
    Ok(())
}

fn exists(kind: &'static str, name: &str, found: bool) -> Result<(), Invalid> {
    if found { Ok(()) } else { Err(Invalid::Undeclared(kind, name.into())) }
}

fn distinct<'a>(kind: &'static str, names: impl Iterator<Item = &'a Name>) -> Result<BTreeSet<&'a Name>, Invalid> {
    let mut seen = BTreeSet::new();
    for name in names {
        if !seen.insert(name) {
            return Err(Invalid::DeclaredTwice(kind, name.clone()));
        }
    }
    Ok(seen)
}

fn acyclic(kind: &'static str, edges: BTreeMap<&Name, Vec<&Name>>) -> Result<(), Invalid> {
    let graph: petgraph::graphmap::DiGraphMap<&Name, ()> =
        edges.iter().flat_map(|(from, targets)| targets.iter().map(move |to| (*from, *to))).collect();
    petgraph::algo::toposort(&graph, None).map(drop).map_err(|cycle| Invalid::Cycle(kind, cycle.node_id().clone()))
}
