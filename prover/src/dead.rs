//! Rules that never fire, actions that are never allowed and goals that never hold, for any principal and any tools.

use std::collections::BTreeMap;

use belay_ir::Name;
use belay_policy::analysis::EntryKind;
use belay_policy::{Stage, is_ready_made};

use crate::admission::Call;
use crate::candidates::Cone;
use crate::expr::Scope;
use crate::induction::Invariants;
use crate::proof::{because, why_never};
use crate::smt::{Effort, Precision, Query, Solver};
use crate::state::State;
use crate::subject::Subject;
use crate::value::Size;

/// What can never happen in one agent.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Survey {
    /// Each `deny`, `ask` and `warn` of `offer` and `call`, by its file and line, and whether it may fire.
    pub rules: BTreeMap<(Name, usize), bool>,
    /// Each action that is never allowed, and why not.
    pub actions: Vec<(Name, String)>,
    /// Why the goal never holds.
    pub goal: Option<String>,
    /// Why the survey was cut short.
    pub trouble: Option<String>,
}

pub(crate) fn survey(solver: &mut Solver, subject: &Subject) -> Survey {
    let (agent, state) = (subject.agent, State::any(subject, Size::Unbounded));
    let criteria = Vec::from_iter(agent.criteria().iter().map(|criterion| &criterion.expr));
    let cone = Cone::of(subject, &criteria, &Vec::from_iter(agent.actions.iter().map(|action| &action.name)));
    let invariants =
        Invariants::infer(solver, (subject, &state), (&cone, cone.candidates(subject, &[])), Precision::Coarse);

    let mut survey = Survey { rules: rules(solver, subject, &state), ..Survey::default() };
    for action in &agent.actions {
        let why = why_never(solver, (subject, &state), action, &invariants);
        survey
            .actions
            .extend(why.map(|why| (action.name.clone(), format!("`{}` can never be allowed{why}", action.name))));
    }
    // A goal counts only the calls that are known to have happened.
    let proven = state.clone().settled(None);
    let seen = proven.as_seen();
    let mut named = Vec::from_iter(criteria.iter().map(|criterion| Scope::of(&seen).holds(criterion)));
    named.extend(invariants.at(&[&proven]));
    if agent.goal.is_some()
        && let Some(core) = solver.rule_out(&Query { named, effort: Effort::Glance, ..Query::of([]) })
    {
        let mut titles = Vec::from_iter(
            core.iter().filter_map(|at| Some(format!("the criterion `{}`", agent.criteria().get(*at)?.name))),
        );
        titles.extend(invariants.guards_behind(solver, core.iter().filter_map(|at| at.checked_sub(criteria.len()))));
        survey.goal = Some(format!("the goal of `{}` can never hold{}", agent.name, because(titles)));
    }
    survey.trouble = solver.take_trouble();
    if survey.trouble.is_some() {
        survey.rules.values_mut().for_each(|may_fire| *may_fire = true);
    }
    survey
}

/// A rule is asked about any call whose arguments fit, even one that the agent's own constraints refuse.
fn rules(solver: &mut Solver, subject: &Subject, state: &State) -> BTreeMap<(Name, usize), bool> {
    let mut all = BTreeMap::new();
    for rules in subject.policies.iter().flat_map(|policies| policies.rule_sets()) {
        let entries = [Stage::Offer, Stage::Call].into_iter().flat_map(|stage| rules.entries(stage));
        for (_, id) in entries.filter(|(kind, _)| *kind != EntryKind::Allow) {
            let own = rules.node(id).definitions.iter().filter(|each| each.adds_item && !is_ready_made(&each.path));
            all.extend(own.map(|definition| ((definition.path.clone(), definition.line), false)));
        }
    }
    // Its policies bind its sub-agents too.
    let subs = subject.sub_agents();
    let states = Vec::from_iter(subs.iter().map(|sub| State::any(sub, Size::Unbounded)));
    for (subject, state) in [(subject, state)].into_iter().chain(subs.iter().zip(&states)) {
        for action in &subject.agent.actions {
            if all.values().all(|may_fire| *may_fire) {
                break;
            }
            let seen = state.as_seen();
            for rule in Call::unchecked(subject, action).rules(subject, &seen) {
                let definitions =
                    rule.definition.map_or(&rule.rules.node(rule.node).definitions[..], std::slice::from_ref);
                for definition in definitions {
                    if let Some(may_fire @ false) = all.get_mut(&(definition.path.clone(), definition.line)) {
                        *may_fire =
                            solver.rule_out(&Query { effort: Effort::Glance, ..Query::of([rule.fires]) }).is_none();
                    }
                }
            }
        }
    }
    all
}
