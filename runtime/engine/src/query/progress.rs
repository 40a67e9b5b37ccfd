//! How far the plan has come.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use belay_ir::{Checkpoint, Condition, Due, FactRef, Name};

use crate::log::{StepSpec, Until};
use crate::query::checkpoints::{Checked, has_passed};
use crate::query::gap;
use crate::query::needs::Weighed;
use crate::query::standing::Standing;
use crate::state::State;
use crate::state::needs::Needs;
use crate::state::view::{Counting, View};

pub(crate) struct Progress<'a> {
    pub(crate) steps: Vec<StepProgress<'a>>,
    /// Those that are due and have not passed as things now stand.
    pub(crate) checkpoints: Vec<Checked<'a>>,
}

pub(crate) struct StepProgress<'a> {
    pub(crate) step: &'a StepSpec,
    pub(crate) done: bool,
    /// Every step before it is done and has passed its checkpoints.
    pub(crate) ready: bool,
    pub(crate) needs: Needs,
}

impl<'a> Progress<'a> {
    pub(crate) fn of(state: &'a State) -> Self {
        Self::toward(state, &Standing::of(state).needs)
    }

    /// `goal` is what the goal needs, which says which keys of a keyed fact a step must make known.
    pub(crate) fn toward(state: &'a State, goal: &Needs) -> Self {
        let view = View::of(state).counting(Counting::Proven);
        let checkpoints = &state.agent().checkpoints;
        let armed = checkpoints.iter().filter(|checkpoint| state.plan.armed.contains(&checkpoint.name));
        let mut progress = Self { steps: Vec::new(), checkpoints: armed.map(|each| Checked::of(view, each)).collect() };
        let gap = LazyCell::new(|| gap::closure(state, goal.clone()));
        let mut settled = BTreeSet::new();
        for step in state.plan.steps() {
            let (done, needs) = match (&step.until, template_until(state, step)) {
                (Until::Known(facts), _) => {
                    let needs = awaited_facts(state, step, facts, &gap);
                    (!needs.wants_work(), needs)
                }
                (_, Some(until)) => {
                    let weighed = Weighed::of(view, &until.expr);
                    (weighed.holds(), weighed.needs)
                }
                (_, None) => (false, Needs::default()),
            };
            let ready = step.after.iter().all(|earlier| settled.contains(earlier));
            let is_due = |checkpoint: &&Checkpoint| {
                let follows_it = matches!(&checkpoint.due, Due::AfterStep(name) if *name == step.name);
                follows_it && done && !has_passed(state, &checkpoint.name)
            };
            let due: Vec<Checked> = checkpoints.iter().filter(is_due).map(|each| Checked::of(view, each)).collect();
            if done && ready && due.is_empty() {
                settled.insert(&step.name);
            }
            progress.checkpoints.extend(due);
            progress.steps.push(StepProgress { step, done, ready, needs });
        }
        progress
    }

    pub(crate) fn done(&self) -> impl Iterator<Item = &'a Name> {
        self.steps.iter().filter(|each| each.done).map(|each| &each.step.name)
    }
}

fn awaited_facts(state: &State, step: &StepSpec, facts: &[Name], gap: &Needs) -> Needs {
    let mut needs = Needs::default();
    for name in facts {
        if state.agent().is_keyed(name) {
            needs.add(&awaited_entries(state, step, name, gap));
        } else if !state.facts.is_known(name) {
            needs.facts.insert(FactRef::whole(name));
        }
    }
    needs
}

/// Where a model chooses the keys, each step gets an entry of its own. The last also gets all that the goal lacks.
fn awaited_entries(state: &State, step: &StepSpec, name: &Name, gap: &Needs) -> Needs {
    let is_chosen = state.catalog.providers(name).any(|action| step.may_use(&action.name) && !action.is_closed());
    let collects = |other: &&StepSpec| matches!(&other.until, Until::Known(facts) if facts.contains(name));
    let collectors: Vec<&StepSpec> = state.plan.steps().iter().filter(collects).collect();
    let mut needs = Needs::default();
    if !is_chosen || collectors.last() == Some(&step) {
        needs.facts.extend(gap.facts.iter().filter(|fact| fact.name == *name).cloned());
        needs.more.extend(gap.more.get(name).cloned());
    }
    let is_entry = |fact: &FactRef| fact.name == *name && state.facts.value(fact).is_some();
    let has_own = match collectors.len() {
        1 => state.facts.within(&FactRef::whole(name)).any(|(fact, _)| is_entry(fact)),
        _ => state
            .calls
            .all
            .iter()
            .any(|call| call.proposal.step.as_ref() == Some(&step.name) && call.provided.iter().any(is_entry)),
    };
    if is_chosen && !has_own && needs.facts.is_empty() {
        needs.more.insert(name.clone());
    }
    needs
}

fn template_until<'a>(state: &'a State, step: &StepSpec) -> Option<&'a Condition> {
    let Until::Template(plan, position) = step.until else { return None };
    Some(&state.agent().plans.get(plan)?.steps.get(position)?.until)
}

/// The inputs and facts that a step's `until` names.
pub(crate) fn facts_of_step(state: &State, step: &StepSpec) -> BTreeSet<Name> {
    match &step.until {
        Until::Known(facts) => facts.iter().cloned().collect(),
        Until::Template(..) => state.agent().mentioned(template_until(state, step).map(|until| &until.expr)),
    }
}

/// A line for each step, for a person or a model to read.
pub(crate) fn describe_steps(state: &State, steps: &[StepSpec]) -> String {
    let mut lines = Vec::new();
    for step in steps {
        let mut line = format!("- {}: {}", step.name, step.description);
        let gets = Vec::from_iter(facts_of_step(state, step));
        for (word, names) in [("using", &step.using), ("after", &step.after), ("gets", &gets)] {
            if !names.is_empty() {
                line += &format!("; {word} {}", names.join(", "));
            }
        }
        lines.push(line);
    }
    lines.join("\n")
}
