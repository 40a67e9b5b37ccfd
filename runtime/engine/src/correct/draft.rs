//! The code check of steps that a model wrote. A plan that fails it never runs.

use std::collections::{BTreeMap, BTreeSet};

use belay_ir::{Expr, FactRef, Function, Name, text};
use petgraph::algo::toposort;
use petgraph::graphmap::DiGraphMap;
use serde_json::Value as Json;

use crate::log::{PlanSpec, StepSpec, Until};
use crate::state::State;

const MAX_STEPS: usize = 256;

/// What a plan does, whatever its steps are called.
pub(crate) fn shape(plan: &PlanSpec) -> String {
    let sorted = |names: &[Name]| names.iter().cloned().collect::<BTreeSet<_>>();
    let mut shapes: BTreeMap<&Name, String> = BTreeMap::new();
    for step in &plan.steps {
        let after: BTreeSet<&String> = step.after.iter().filter_map(|name| shapes.get(name)).collect();
        let until = if let Until::Known(facts) = &step.until {
            format!("{:?}", sorted(facts))
        } else {
            format!("{:?}", step.until)
        };
        let shape = belay_ir::digest(format!("{:?} {until} {after:?}", sorted(&step.using)));
        shapes.insert(&step.name, shape);
    }
    belay_ir::digest(format!("{:?}", shapes.into_values().collect::<BTreeSet<_>>()))
}

pub(super) fn names(json: &Json) -> Vec<Name> {
    json.as_array()
        .into_iter()
        .flatten()
        .take(MAX_STEPS)
        .map(|name| text::clip(&name.as_str().map_or_else(|| name.to_string(), str::to_owned), 80).into())
        .collect()
}

/// What the entry leaves out or empty stays as it is in `old`.
pub(super) fn read_step(entry: &Json, old: Option<&StepSpec>) -> Result<StepSpec, String> {
    let name = entry["name"].as_str().filter(|name| !name.trim().is_empty()).ok_or("each step needs a \"name\"")?;
    let (using, facts) = (names(&entry["using"]), names(&entry["facts"]));
    let description = entry["description"]
        .as_str()
        .filter(|text| !text.is_empty())
        .or(old.map(|old| &*old.description))
        .unwrap_or_default();
    Ok(StepSpec {
        name: text::clip(name, 64).into(),
        description: text::clip(description, 300),
        using: old.filter(|_| using.is_empty()).map_or(using, |old| old.using.clone()),
        after: old.filter(|_| entry["after"].is_null()).map_or_else(|| names(&entry["after"]), |old| old.after.clone()),
        until: old.filter(|_| facts.is_empty()).map_or(Until::Known(facts), |old| old.until.clone()),
    })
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

impl State {
    /// The steps in order, or all that is wrong with them. `old` is the plan that they replace.
    pub(super) fn check_steps(
        &self,
        steps: Vec<StepSpec>,
        old: Option<&PlanSpec>,
    ) -> Result<Vec<StepSpec>, Vec<String>> {
        if steps.len() > MAX_STEPS {
            return Err(vec![format!("a plan has at most {MAX_STEPS} steps")]);
        }
        let mut issues: Vec<String> =
            steps.iter().enumerate().flat_map(|(index, step)| self.check_names(step, &steps, index)).collect();
        let steps = in_order(&steps).unwrap_or_else(|name| {
            issues.push(format!("the steps form a cycle through `{name}`"));
            steps
        });
        if issues.is_empty() {
            let is_new = |step: &&StepSpec| old.is_none_or(|old| !old.steps.contains(step));
            issues.extend(steps.iter().filter(is_new).flat_map(|step| self.check_feasible(step, &steps)));
            // A template need not cover the goal, since the plain loop follows it. A change must only lose nothing.
            let uncovered_before = old.map(|old| self.uncovered(&old.steps)).unwrap_or_default();
            issues.extend(self.uncovered(&steps).into_iter().filter(|issue| !uncovered_before.contains(issue)));
        }
        if issues.is_empty() { Ok(steps) } else { Err(issues) }
    }

    fn check_names(&self, step: &StepSpec, all: &[StepSpec], index: usize) -> Vec<String> {
        let (name, mut issues) = (&step.name, Vec::new());
        issues.extend(
            all[..index]
                .iter()
                .any(|earlier| earlier.name == *name)
                .then(|| format!("the step `{name}` appears twice")),
        );
        for action in step.using.iter().filter(|action| self.catalog.action(action).is_none()) {
            issues.push(format!(
                "`{name}` uses `{action}`, which is no action; {}",
                text::suggest(action, self.catalog.action_names()).unwrap_or_default()
            ));
        }
        for earlier in step.after.iter().filter(|earlier| !all.iter().any(|other| other.name == **earlier)) {
            issues.push(format!("`{name}` comes after `{earlier}`, which is no step"));
        }
        if let Until::Known(facts) = &step.until {
            issues.extend(facts.is_empty().then(|| format!("`{name}` names no fact to make known")));
            issues.extend(
                facts
                    .iter()
                    .filter(|fact| !self.agent().facts.contains_key(*fact))
                    .map(|fact| format!("`{name}` names `{fact}`, which is no fact")),
            );
        }
        issues
    }

    /// Each fact of the step needs one of its actions to provide it, and that action's own needs to be met by then.
    fn check_feasible(&self, step: &StepSpec, all: &[StepSpec]) -> Vec<String> {
        let mut earlier = BTreeSet::from([&step.name]);
        for other in all.iter().rev() {
            if earlier.contains(&other.name) {
                earlier.extend(&other.after);
            }
        }
        let uses =
            |step: &StepSpec, action: &belay_ir::Action| step.using.is_empty() || step.using.contains(&action.name);
        let by_then = |fact: &FactRef| {
            all.iter()
                .filter(|other| earlier.contains(&other.name))
                .any(|other| self.catalog.providers(&fact.name).any(|action| uses(other, action)))
        };
        let missing = self
            .facts_of_step(step)
            .into_iter()
            .filter(|name| self.facts.within(&FactRef::whole(name)).all(|(_, entry)| !entry.is_usable()));
        let issue = |fact: Name| {
            let lacks: Vec<Vec<FactRef>> = self
                .catalog
                .providers(&fact)
                .filter(|action| uses(step, action))
                .map(|action| self.needs_of(action).facts.into_iter().filter(|need| !by_then(need)).collect())
                .collect();
            match lacks.iter().min_by_key(|lacks| lacks.len()) {
                None => Some(format!("no action of `{}` provides `{fact}`", step.name)),
                Some(lacks) => (!lacks.is_empty()).then(|| {
                    format!(
                        "`{}` needs {} first, and comes after no step that gets it",
                        step.name,
                        text::list(lacks, 6)
                    )
                }),
            }
        };
        missing.filter_map(issue).collect()
    }

    fn uncovered(&self, steps: &[StepSpec]) -> Vec<String> {
        let planned: BTreeSet<Name> = steps.iter().flat_map(|step| self.facts_of_step(step)).collect();
        let issue = |criterion: &belay_ir::Condition| {
            let needs = self.view().weigh(&criterion.expr).needs;
            let (covered, left): (BTreeSet<&Name>, BTreeSet<&Name>) =
                needs.facts.iter().map(|fact| &fact.name).chain(&needs.more).partition(|name| planned.contains(*name));
            let one_will_do = !covered.is_empty()
                && criterion.expr.contains(|part| matches!(part, Expr::Or(..) | Expr::Call(Function::Any, _)));
            (!left.is_empty() && !one_will_do).then(|| {
                format!(
                    "the criterion `{}` is not covered: no step makes {} known",
                    criterion.name,
                    text::list(left, 6)
                )
            })
        };
        self.agent().criteria().iter().filter_map(issue).collect()
    }
}
