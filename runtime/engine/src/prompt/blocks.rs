//! The goal, constraints, plan and status, each in a block of its own and never summarised.

use std::collections::BTreeMap;

use belay_ir::{Condition, Name, text};

use crate::disclosure::Disclosure;
use crate::log::CallId;
use crate::query::attempts::Attempts;
use crate::query::progress::{Progress, describe_steps};
use crate::query::shortfall::shortfall;
use crate::query::standing::{Standing, hard_constraints, judged_constraints};
use crate::report::call_title;

use crate::state::view::View;

pub(super) fn join(blocks: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(blocks.into_iter().filter(|block| !block.is_empty())).join("\n\n")
}

pub(super) fn block(tag: &str, lines: impl IntoIterator<Item = String>) -> String {
    let body = Vec::from_iter(lines).join("\n");
    if body.is_empty() { body } else { format!("<{tag}>\n{body}\n</{tag}>") }
}

/// Text that cannot close the block that it is in.
pub(super) fn data(text: impl std::fmt::Display) -> String {
    text.to_string().replace("</", "<\\/")
}

/// A description, to go after a name.
pub(super) fn comment(description: Option<&String>) -> String {
    description.map(|about| format!("  // {about}")).unwrap_or_default()
}

/// A call without the arguments that code bound, which the model never sees.
pub(super) fn own_part(shown: Disclosure, id: CallId) -> String {
    let call = &shown.state.calls[id];
    let mut args = call.arg_map().clone();
    let action = shown.state.action_of(id);
    args.retain(|name, _| action.and_then(|action| action.param(name)).is_some_and(|param| param.is_open()));
    data(call_title(&call.proposal.action, &shown.args(&call.proposal.action, &args.into())))
}

pub(super) fn instructions(shown: Disclosure) -> String {
    let agent = shown.state.agent();
    match agent.instructions.is_empty() {
        true => block("instructions", [agent.description.clone()]),
        false => block("instructions", agent.instructions.iter().map(|text| shown.say(text))),
    }
}

fn condition(shown: Disclosure, label: &str, condition: &Condition) -> String {
    let description = condition.description.as_ref().map(|text| format!(" ({})", shown.say(text)));
    format!("- {label}{}: {}{}", condition.name, condition.text, description.unwrap_or_default())
}

pub(super) fn goal(shown: Disclosure) -> String {
    let Some(goal) = &shown.state.agent().goal else { return String::new() };
    let criteria = goal.criteria.iter().map(|criterion| condition(shown, "", criterion));
    block("goal", [shown.say(&goal.text), "Criteria:".into()].into_iter().chain(criteria))
}

pub(super) fn constraints(shown: Disclosure) -> String {
    let (state, agent) = (shown.state, shown.state.agent());
    let mut lines: Vec<String> = hard_constraints(state).iter().map(|hard| condition(shown, "must, ", hard)).collect();
    lines.extend(judged_constraints(state).map(|hard| condition(shown, "must, ", &hard)));
    let mut on_calls: BTreeMap<&Name, (&Condition, Vec<&Name>)> = BTreeMap::new();
    for action in &agent.actions {
        for hard in &action.constraints {
            on_calls.entry(&hard.name).or_insert((hard, Vec::new())).1.push(&action.name);
        }
    }
    for (hard, actions) in on_calls.into_values() {
        lines.push(condition(shown, &format!("must on {}, ", text::list(actions, 8)), hard));
    }
    lines.extend(agent.soft.iter().map(|soft| condition(shown, "preferably, ", soft)));
    lines.extend(agent.assumptions.iter().map(|assumed| condition(shown, "assumed, ", assumed)));
    block("constraints", lines)
}

/// A decision needs only what is left to do, and no more of that than its words.
pub(super) fn plan_in_short(shown: Disclosure) -> String {
    let Some(plan) = &shown.state.plan.current else { return String::new() };
    let progress = Progress::of(shown.state);
    let mut lines = vec![done_line(&progress).unwrap_or_else(|| plan.why.clone())];
    for step in progress.steps.iter().filter(|each| !each.done).map(|each| each.step) {
        let when = if shown.state.round.steps.contains(&step.name) { "Now" } else { "Later" };
        lines.push(format!("{when}: {}", if step.description.is_empty() { &*step.name } else { &step.description }));
    }
    block("plan", lines.into_iter().filter(|line| !line.is_empty()).map(|line| shown.text(&line)))
}

pub(super) fn plan_in_full(shown: Disclosure) -> String {
    let Some(plan) = &shown.state.plan.current else { return String::new() };
    let progress = Progress::of(shown.state);
    let mut lines = vec![plan.why.clone(), describe_steps(shown.state, &plan.steps)];
    lines.extend(done_line(&progress));
    for each in progress.steps.iter().filter(|each| !each.done && shown.state.round.steps.contains(&each.step.name)) {
        lines.push(format!("Now: {}", each.step.name));
    }
    block("plan", lines.into_iter().filter(|line| !line.is_empty()).map(|line| shown.text(&line)))
}

fn done_line(progress: &Progress) -> Option<String> {
    progress.done().next().map(|_| format!("Done: {}", text::list(progress.done(), 64)))
}

/// `lines` come first.
pub(super) fn status(shown: Disclosure, mut lines: Vec<String>) -> String {
    let state = shown.state;
    let describe = |missing: &String| {
        let fact = state.agent().facts.get(missing.split('[').next().unwrap_or_default());
        let about = fact.and_then(|fact| fact.description.as_ref()).map(|about| format!(" ({about})"));
        data(shown.text(missing)) + &about.unwrap_or_default()
    };
    // An open question has a block of its own.
    let gap =
        state.round.gap.iter().filter(|name| !state.agent().is_researched(name.split('[').next().unwrap_or_default()));
    let missing = Vec::from_iter(gap.map(describe)).join(", ");
    lines.extend((!missing.is_empty()).then(|| format!("Missing: {missing}")));

    let standing = Standing::of(state);
    let hard = standing.hard.iter().map(|(hard, weighed)| (&**hard, weighed));
    for (condition, weighed) in standing.criteria.iter().map(|(criterion, weighed)| (*criterion, weighed)).chain(hard) {
        let details = shortfall(View::of(state), &condition.expr);
        if weighed.is_broken() || (!details.is_empty() && weighed.needs.facts.is_empty()) {
            lines.push(data(shown.text(&[vec![format!("Not met: {}", condition.name)], details].concat().join("; "))));
        }
    }

    // While no round has left the window, the model can read there why a call failed or was taken back.
    let has_forgotten = state.transcript.earlier.rounds > 0;
    let failures = state.round.offered.iter().flat_map(|action| Attempts::of(state, action).failures());
    for failure in failures.filter(|_| has_forgotten).take(8) {
        let Some(call) = failure.call else { continue };
        let why = data(text::clip(&shown.text_about(Some(call), &failure.reason), 200));
        lines.push(format!("Do not repeat {}: {why}", own_part(shown, call)));
    }
    block("status", lines)
}
