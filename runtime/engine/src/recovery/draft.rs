//! The code check of steps that a model wrote. A plan that fails it never runs.

use std::collections::{BTreeMap, BTreeSet};

use belay_ir::{Expr, FactRef, Function, Name, text};
use petgraph::algo::toposort;
use petgraph::graphmap::DiGraphMap;

use crate::log::{PlanSpec, StepSpec, Until};
use crate::query::gap::needs_of;
use crate::query::needs::Weighed;
use crate::query::progress::facts_of_step;
use crate::replies::{Complaint, StepDraft};
use crate::state::State;
use crate::state::view::View;

const MAX_STEPS: usize = 256;

/// What the draft leaves out or empty stays as it is in `old`.
pub(super) fn read_step(draft: &StepDraft, old: Option<&StepSpec>) -> Result<StepSpec, Complaint> {
    if draft.name.is_empty() {
        return Err(Complaint::UnnamedStep);
    }
    let mut step = StepSpec {
        name: draft.name.clip(64).into(),
        description: draft.description.clip(300),
        using: draft.using.names(),
        after: draft.after.names(),
        until: Until::Known(draft.facts.names()),
    };
    let Some(old) = old else { return Ok(step) };
    if step.description.is_empty() {
        step.description.clone_from(&old.description);
    }
    if step.using.is_empty() {
        step.using.clone_from(&old.using);
    }
    if !draft.after.is_given() {
        step.after.clone_from(&old.after);
    }
    if step.until == Until::Known(Vec::new()) {
        step.until = old.until.clone();
    }
    Ok(step)
}

/// Each step after those that it waits for, or the name of one on a cycle.
pub(super) fn in_order(steps: &[StepSpec]) -> Result<Vec<StepSpec>, Name> {
    let position: BTreeMap<&Name, usize> = steps.iter().enumerate().map(|(index, step)| (&step.name, index)).collect();
    let mut graph = DiGraphMap::<usize, ()>::new();
    // Added last to first, so that independent steps come out as they were written.
    for index in (0..steps.len()).rev() {
        graph.add_node(index);
    }
    for (index, step) in steps.iter().enumerate() {
        graph.extend(step.after.iter().filter_map(|name| position.get(name)).map(|earlier| (*earlier, index)));
    }
    let order = toposort(&graph, None).map_err(|cycle| steps[cycle.node_id()].name.clone())?;
    Ok(order.into_iter().map(|index| steps[index].clone()).collect())
}

/// The steps in order, or all that is wrong with them. `old` is the plan that they replace.
pub(super) fn check(state: &State, steps: &[StepSpec], old: Option<&PlanSpec>) -> Result<Vec<StepSpec>, Vec<String>> {
    if steps.len() > MAX_STEPS {
        return Err(vec![format!("a plan has at most {MAX_STEPS} steps")]);
    }
    let mut issues: Vec<String> = (0..steps.len()).flat_map(|index| bad_names(state, steps, index)).collect();
    let steps = in_order(steps).unwrap_or_else(|name| {
        issues.push(format!("the steps form a cycle through `{name}`"));
        Vec::new()
    });
    if issues.is_empty() {
        for step in steps.iter().filter(|step| old.is_none_or(|old| !old.steps.contains(step))) {
            issues.extend(unmet_needs(state, step, &steps));
        }
        // A template need not cover the goal, since the plain loop follows it. A change must only lose nothing.
        let uncovered_before = old.map(|old| uncovered(state, &old.steps)).unwrap_or_default();
        issues.extend(uncovered(state, &steps).into_iter().filter(|issue| !uncovered_before.contains(issue)));
    }
    if issues.is_empty() { Ok(steps) } else { Err(issues) }
}

fn bad_names(state: &State, all: &[StepSpec], index: usize) -> Vec<String> {
    let StepSpec { name, using, after, until, .. } = &all[index];
    let mut issues = Vec::new();
    if all[..index].iter().any(|earlier| earlier.name == *name) {
        issues.push(format!("the step `{name}` appears twice"));
    }
    for action in using.iter().filter(|action| state.catalog.action(action).is_none()) {
        let fix = text::suggest(action, state.catalog.action_names()).unwrap_or_default();
        issues.push(format!("`{name}` uses `{action}`, which is no action; {fix}"));
    }
    for earlier in after.iter().filter(|earlier| !all.iter().any(|other| other.name == **earlier)) {
        issues.push(format!("`{name}` comes after `{earlier}`, which is no step"));
    }
    if let Until::Known(facts) = until {
        if facts.is_empty() {
            issues.push(format!("`{name}` names no fact to make known"));
        }
        for fact in facts.iter().filter(|fact| !state.agent().facts.contains_key(*fact)) {
            issues.push(format!("`{name}` names `{fact}`, which is no fact"));
        }
    }
    issues
}

/// Each fact of the step needs one of its actions to provide it, and that action's own needs to be met by then.
fn unmet_needs(state: &State, step: &StepSpec, all: &[StepSpec]) -> Vec<String> {
    let mut so_far = BTreeSet::from([&step.name]);
    for other in all.iter().rev() {
        if so_far.contains(&other.name) {
            so_far.extend(&other.after);
        }
    }
    let is_had_by_then = |fact: &FactRef| {
        let mut steps = all.iter().filter(|other| so_far.contains(&other.name));
        steps.any(|other| state.catalog.providers(&fact.name).any(|action| other.may_use(&action.name)))
    };
    let mut issues = Vec::new();
    for fact in facts_of_step(state, step) {
        if state.facts.within(&FactRef::whole(&fact)).any(|(_, entry)| entry.is_usable()) {
            continue;
        }
        let providers = state.catalog.providers(&fact).filter(|action| step.may_use(&action.name));
        let lacks =
            |action| Vec::from_iter(needs_of(state, action).facts.into_iter().filter(|need| !is_had_by_then(need)));
        match providers.map(lacks).min_by_key(Vec::len) {
            None => issues.push(format!("no action of `{}` provides `{fact}`", step.name)),
            Some(lacks) if lacks.is_empty() => {}
            Some(lacks) => {
                let lacks = text::list(lacks, 6);
                issues.push(format!("`{}` needs {lacks} first, and comes after no step that gets it", step.name));
            }
        }
    }
    issues
}

fn uncovered(state: &State, steps: &[StepSpec]) -> Vec<String> {
    let planned: BTreeSet<Name> = steps.iter().flat_map(|step| facts_of_step(state, step)).collect();
    let mut issues = Vec::new();
    for criterion in state.agent().criteria() {
        let needs = Weighed::of(View::of(state), &criterion.expr).needs;
        let (covered, left): (BTreeSet<&Name>, BTreeSet<&Name>) =
            needs.fact_names().partition(|name| planned.contains(*name));
        let one_will_do = criterion.expr.contains(|part| matches!(part, Expr::Or(..) | Expr::Call(Function::Any, _)));
        if !left.is_empty() && (covered.is_empty() || !one_will_do) {
            let left = text::list(left, 6);
            issues.push(format!("the criterion `{}` is not covered: no step makes {left} known", criterion.name));
        }
    }
    issues
}
