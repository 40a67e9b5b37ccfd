//! The goal, constraints, facts and plan, each in a block of its own and never summarised.

use belay_ir::{Condition, FactRef, Name, Value, text};

use crate::log::PlanSpec;
use crate::state::State;
use crate::state::paths::Lasts;

pub(super) fn join(blocks: impl IntoIterator<Item = String>) -> String {
    blocks.into_iter().filter(|block| !block.is_empty()).collect::<Vec<_>>().join("\n\n")
}

pub(super) fn block(tag: &str, lines: impl IntoIterator<Item = String>) -> String {
    let body = lines.into_iter().collect::<Vec<_>>().join("\n");
    if body.is_empty() { body } else { format!("<{tag}>\n{body}\n</{tag}>") }
}

/// JSON that cannot close the block that it is in.
pub(super) fn data(json: impl std::fmt::Display) -> String {
    json.to_string().replace("</", "<\\/")
}

pub(super) fn instructions(state: &State) -> String {
    let agent = state.agent();
    let described = (agent.instructions.is_empty() && !agent.description.is_empty()).then(|| agent.description.clone());
    block("instructions", agent.instructions.iter().map(|text| state.view().say(text)).chain(described))
}

fn condition(state: &State, label: &str, condition: &Condition) -> String {
    let description =
        condition.description.as_ref().map(|text| format!(" ({})", state.view().say(text))).unwrap_or_default();
    format!("- {label}{}: {}{description}", condition.name, condition.text)
}

pub(super) fn goal(state: &State) -> String {
    let Some(goal) = &state.agent().goal else { return String::new() };
    let criteria = goal.criteria.iter().map(|criterion| condition(state, "", criterion));
    block("goal", [state.view().say(&goal.text), "Criteria:".into()].into_iter().chain(criteria))
}

pub(super) fn constraints(state: &State) -> String {
    let agent = state.agent();
    let mut lines: Vec<String> = state.hard_constraints().iter().map(|hard| condition(state, "must, ", hard)).collect();
    lines.extend(state.judged_constraints().iter().map(|hard| condition(state, "must, ", hard)));
    let mut on_calls = std::collections::BTreeMap::new();
    for (action, hard) in
        agent.actions.iter().flat_map(|action| action.constraints.iter().map(move |hard| (action, hard)))
    {
        on_calls.entry(&hard.name).or_insert((hard, Vec::new())).1.push(&action.name);
    }
    lines.extend(
        on_calls
            .into_values()
            .map(|(hard, actions)| condition(state, &format!("must on {}, ", text::list(actions, 8)), hard)),
    );
    lines.extend(agent.soft.iter().map(|soft| condition(state, "preferably, ", soft)));
    lines.extend(agent.assumptions.iter().map(|assumed| condition(state, "assumed, ", assumed)));
    block("constraints", lines)
}

pub(super) fn facts(state: &State) -> String {
    let agent = state.agent();
    let line = |name: &str| {
        let fact = FactRef::whole(&name.into());
        let value = state
            .facts
            .value(&fact)
            .filter(|value| !agent.is_keyed(name) || value.as_map().is_some_and(|map| !map.is_empty()))?;
        let about = agent
            .facts
            .get(name)
            .map_or_else(|| agent.input(name)?.field.description.as_ref(), |fact| fact.description.as_ref());
        let about = about.map(|about| format!("  // {about}")).unwrap_or_default();
        Some(match (&value, agent.is_hidden(name)) {
            (Value::Map(entries), true) if agent.is_keyed(name) => format!(
                "{name} is known for {}{about}",
                data(text::list(entries.keys().map(|key| Value::String(key.clone())), 50))
            ),
            (_, true) => format!("{name} is known{about}"),
            (_, false) => format!("{name} = {}{about}", data(as_table(&value).unwrap_or_else(|| value.to_string()))),
        })
    };
    block("facts", agent.value_names().filter_map(line))
}

/// Several records with the same fields, which are then named once.
fn as_table(value: &Value) -> Option<String> {
    let rows: Vec<(Option<&Name>, &Value)> = match value {
        Value::List(items) => items.iter().map(|item| (None, item)).collect(),
        _ => value.as_map()?.iter().map(|(key, item)| (Some(key), item)).collect(),
    };
    let columns = rows.get(2)?.1.as_map().filter(|fields| fields.len() > 1)?;
    let joined = |cells: Vec<String>| cells.join(",");
    let line = |(key, row): &(Option<&Name>, &Value)| {
        let cells = row.as_map().filter(|fields| fields.keys().eq(columns.keys()))?.values().map(Value::to_string);
        Some(joined(key.map(|key| Value::String(key.clone()).to_string()).into_iter().chain(cells).collect()))
    };
    let names = columns.keys().map(|name| {
        if name.chars().all(|c| c.is_alphanumeric() || c == '_') { name.to_string() } else { format!("{name:?}") }
    });
    let header = joined(rows[0].0.map(|_| "key".into()).into_iter().chain(names).collect());
    Some(format!("table({header})\n{}", rows.iter().map(line).collect::<Option<Vec<_>>>()?.join("\n")))
}

pub(crate) fn plan_lines(state: &State, plan: &PlanSpec) -> String {
    let line = |step: &crate::log::StepSpec| {
        let part = |word: &str, names: Vec<belay_ir::Name>| {
            if names.is_empty() { String::new() } else { format!("; {word} {}", names.join(", ")) }
        };
        let parts = [
            part("using", step.using.clone()),
            part("after", step.after.clone()),
            part("gets", state.facts_of_step(step).into_iter().collect()),
        ];
        format!("- {}: {}{}", step.name, step.description, parts.concat())
    };
    plan.steps.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// A decision needs only what is left to do, and no more of that than its words.
pub(super) fn plan(state: &State, in_full: bool) -> String {
    let Some(plan) = &state.course.plan else { return String::new() };
    let steps = state.plan_progress(&state.standing().needs).steps;
    let (done, left): (Vec<_>, Vec<_>) = steps.iter().partition(|each| each.done);
    let mut lines = Vec::from_iter((in_full || done.is_empty()).then(|| plan.why.clone()));
    lines.extend(in_full.then(|| plan_lines(state, plan)));
    lines.extend(
        (!done.is_empty()).then(|| format!("Done: {}", text::list(done.iter().map(|each| &each.step.name), 64))),
    );
    lines.extend(left.iter().filter_map(|each| match (state.round.steps.contains(&each.step.name), in_full) {
        (is_now, true) => is_now.then(|| format!("Now: {}", each.step.name)),
        (is_now, false) => Some(format!(
            "{}: {}",
            if is_now { "Now" } else { "Later" },
            Some(&*each.step.description).filter(|words| !words.is_empty()).unwrap_or(&each.step.name)
        )),
    }));
    lines.retain(|line| !line.is_empty());
    block("plan", lines)
}

pub(super) fn status(state: &State) -> String {
    let standing = state.standing();
    let mut lines = Vec::new();
    let missing = state.round.gap.iter().map(|missing| {
        let fact = state.agent().facts.get(missing.split('[').next().unwrap_or_default());
        format!(
            "{}{}",
            data(missing),
            fact.and_then(|fact| fact.description.as_ref()).map(|about| format!(" ({about})")).unwrap_or_default()
        )
    });
    lines.extend((!state.round.gap.is_empty()).then(|| format!("Missing: {}", Vec::from_iter(missing).join(", "))));
    let conditions = standing
        .criteria
        .iter()
        .map(|(criterion, weighed)| (*criterion, weighed))
        .chain(standing.hard.iter().map(|(hard, weighed)| (&**hard, weighed)));
    lines.extend(
        conditions
            .filter(|(_, weighed)| weighed.is_broken())
            .map(|(condition, _)| format!("Not met: {}", condition.name)),
    );
    let failures = state
        .round
        .offered
        .iter()
        .flat_map(|action| state.failures(action))
        // A note has said so of what was taken back.
        .filter(|failure| failure.lasts != Lasts::Retracted || state.transcript.earlier.rounds > 0)
        .filter_map(|failure| Some((failure.call?, &failure.reason)));
    lines.extend(failures.take(8).map(|(call, reason)| {
        // While no round has left the window, the reason is there to read.
        let reason = (state.transcript.earlier.rounds > 0).then(|| format!(": {}", data(text::clip(reason, 200))));
        format!("Do not repeat {}{}", super::history::own_part(state, call), reason.unwrap_or_default())
    }));
    block("status", lines)
}
