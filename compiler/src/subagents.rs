//! Checks each `via agent` against the agent that it names.

use std::collections::BTreeSet;

use belay_dsl::ast;
use belay_ir::{Action, Via};

use crate::agent::{Lowered, Roster};
use crate::diagnostic::Code;
use crate::order::{self, Group};
use crate::relate;
use crate::report::At;

const MAX_SUB_AGENT_DEPTH: usize = 8;

pub(crate) struct SubCall<'a> {
    at: At<'a>,
    /// The position of the action in its agent.
    action: usize,
    agent: &'a ast::Name,
}

impl<'a> SubCall<'a> {
    pub(crate) fn all_of(roster: &Roster<'a>) -> Vec<Self> {
        let clauses = roster.members.iter().enumerate().flat_map(|(index, member)| {
            member.syntax.clauses.iter().map(move |(_, clause)| (index, member.at, clause))
        });
        clauses
            .filter_map(|(action, at, clause)| {
                if let ast::Clause::Via(ast::Via::Agent(agent)) = clause {
                    Some(Self { at, action, agent })
                } else {
                    None
                }
            })
            .collect()
    }
}

/// `complete` is false when an import failed, so that an agent may be out of sight.
pub(crate) fn check(agents: &[Lowered], complete: bool) {
    let position = |call: &SubCall| agents.iter().position(|lowered| *lowered.agent.name == call.agent.text);
    for caller in agents {
        for call in &caller.sub_calls {
            match position(call) {
                Some(index) => check_call(call, &caller.agent.actions[call.action], &agents[index]),
                None if complete => call.at.unknown(
                    "agent",
                    call.agent,
                    agents.iter().map(|a| &*a.agent.name),
                    "declare it, or `import` its file",
                ),
                None => {}
            }
        }
    }
    let mut depths = vec![0; agents.len()];
    for group in
        order::dependencies_first(agents.len(), |index| agents[index].sub_calls.iter().filter_map(position).collect())
    {
        match group {
            Group::One(index) => {
                let deepest = agents[index]
                    .sub_calls
                    .iter()
                    .filter_map(|call| Some((depths[position(call)?] + 1, call)))
                    .max_by_key(|(depth, _)| *depth);
                let Some((depth, call)) = deepest else { continue };
                depths[index] = depth;
                if depth == MAX_SUB_AGENT_DEPTH + 1 {
                    let message = format!("sub-agents nest deeper than the limit of {MAX_SUB_AGENT_DEPTH}");
                    call.at.error(
                        Code::LimitExceeded,
                        call.agent.span,
                        message,
                        "call the inner agents from nearer the top",
                    );
                }
            }
            Group::Cycle(members) => {
                let message = order::describe("agent", members.iter().map(|&member| &*agents[member].agent.name));
                let looping = agents[members[0]]
                    .sub_calls
                    .iter()
                    .find(|call| position(call).is_some_and(|index| members.contains(&index)));
                looping.inspect(|call| {
                    call.at.error(Code::Cycle, call.agent.span, message, "move the shared work into a third agent")
                });
            }
        }
    }
}

fn check_call(call: &SubCall, action: &Action, callee: &Lowered) {
    let (sub, name) = (&callee.agent, &call.agent.text);
    let refuse = |message: String, help: &str| call.at.mismatch(call.agent.span, message, help);
    if sub.goal.is_none() {
        return refuse(format!("`{name}` has no goal, so it would never return"), "give it a `goal` and an `output`");
    }
    if !sub.memory.remember.is_empty() {
        refuse(
            format!("`{name}` has `remember`, and a sub-agent has no memory of its own"),
            "remember the result in its caller",
        );
    }
    for param in &action.params {
        let problem = sub.input(&param.field.name).map_or_else(
            || Some("it has no such input".into()),
            |input| relate::assign(&param.field.ty, &input.field.ty).err().map(|misfit| misfit.to_string()),
        );
        if let Some(problem) = problem {
            refuse(
                format!("`{name}` cannot take the argument `{}`: {problem}", param.field.name),
                "arguments pass to its inputs by name",
            );
        }
    }
    if let Err(problem) = relate::assign(&callee.output, &action.result) {
        refuse(
            format!("the output of `{name}` is not this action's result: {problem}"),
            "make the result type match its `output`",
        );
    }
    // Otherwise the caller would retry, force and repeat as a read what changes the world.
    if action.is_read() && sub.actions.iter().any(|inner| !inner.is_read()) {
        refuse(
            format!("`{name}` can write, but this action is declared a read"),
            "declare `effect write` or `effect irreversible`",
        );
    }
}

/// An agent and the sub-agents below it.
pub(crate) fn under(agents: &[Lowered], top: usize) -> BTreeSet<usize> {
    let (mut found, mut pending) = (BTreeSet::from([top]), vec![top]);
    while let Some(caller) = pending.pop() {
        let names = agents[caller]
            .agent
            .actions
            .iter()
            .filter_map(|action| if let Via::Agent(name) = &action.via { Some(name) } else { None });
        let called = names.filter_map(|name| agents.iter().position(|other| other.agent.name == *name));
        pending.extend(called.filter(|position| found.insert(*position)));
    }
    found
}
