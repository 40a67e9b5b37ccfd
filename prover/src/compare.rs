//! Whether one set of policies lets through a call that another stops.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use belay_engine::{Audit, Catalog, Recorded, Ruling, Start, Typed, Verdict};
use belay_ir::time::Time;
use belay_ir::{Action, Name, Value, text};
use belay_policy::analysis::EntryKind;
use belay_policy::{Policies, Stage};
use belay_simulator::START;

use crate::admission::Call;
use crate::rego::fingerprint::Fingerprints;
use crate::rego::input::record_of;
use crate::rego::{Demand, Rule};
use crate::search::{example, fresh_state};
use crate::smt::{Effort, Model, Query, Solver, Term, arena};
use crate::state::State;
use crate::subject::Subject;
use crate::value::{Size, Sym, same};
use crate::{Obstacle, Outcome, Proof};

/// A call that the real gate was seen to judge differently.
#[derive(Debug)]
#[non_exhaustive]
pub struct Difference {
    pub action: Name,
    pub args: Value,
    pub principal: Value,
    /// The inputs and facts that are known.
    pub known: BTreeMap<Name, Value>,
    pub stricter: Verdict,
    pub looser: Verdict,
}

/// `strict` and `loose` are one agent under two sets of policies.
pub(crate) fn loosened(solver: &mut Solver, strict: &Subject, loose: &Subject) -> Outcome<Box<Difference>> {
    let pairs =
        [(strict.clone(), loose.clone())].into_iter().chain(strict.sub_agents().into_iter().zip(loose.sub_agents()));
    let mut open = Vec::new();
    for (position, (strict, loose)) in pairs.enumerate() {
        let state = State::any(&strict, Size::Unbounded);
        let (earlier, seen) = (State::any(&strict, Size::Unbounded).as_seen(), state.as_seen());
        for action in &strict.agent.actions {
            let call = Call::any(&strict, (&earlier, &seen), action);
            for (title, is_loosened) in ways(&strict, &loose, &seen, &call, true) {
                if solver
                    .rule_out(&Query { effort: Effort::Brief, ..Query::of([call.is_sent(), is_loosened]) })
                    .is_some()
                {
                    continue;
                }
                if let Some(found) = (position == 0).then(|| difference(solver, &strict, &loose, action)).flatten() {
                    return Outcome::Refuted(found.into());
                }
                let blamed = arena::blamed(&[is_loosened]);
                let uses = if blamed.is_empty() { String::new() } else { format!(", given {}", text::list(blamed, 3)) };
                open.push(format!("{title} on `{}`{uses}", action.name));
                break;
            }
        }
    }

    let prints = |subject: &Subject, stage| {
        BTreeSet::from_iter(
            subject
                .policies
                .iter()
                .flat_map(|each| each.rule_sets())
                .flat_map(|rules| Fingerprints::of_stage(rules, stage)),
        )
    };
    let others = Stage::ALL.into_iter().filter(|stage| !matches!(stage, Stage::Offer | Stage::Call));
    let changed = Vec::from_iter(
        others
            .filter(|stage| !prints(strict, *stage).is_subset(&prints(loose, *stage)))
            .map(|stage| format!("`belay.{}`", stage.name())),
    );
    let help = "try the change on recorded calls with `belay audit --against`".to_owned();
    let why =
        match solver.take_trouble().or(arena::is_exhausted().then(|| "the policies are too large to encode".into())) {
            Some(trouble) => return Outcome::Unknown(Obstacle::of_trouble(trouble)),
            None if !open.is_empty() => {
                format!("no such call was found, and none could be ruled out for {}", text::list(open, 3))
            }
            None if !changed.is_empty() => format!(
                "the rules of {} differ, and only `belay.offer` and `belay.call` are compared",
                text::list(changed, 5)
            ),
            None => {
                let assumes = vec!["no decision goes over its budget".into()];
                return Outcome::Proved(Proof { rests_on: Vec::new(), assumes });
            }
        };
    Outcome::Unknown(Obstacle { why, help, is_vacuous: false })
}

/// For each rule that has changed, that it stops a call which the other policies let through, or ask less for.
/// `is_bound`: it also counts where the rule only may stop it.
fn ways(strict: &Subject, loose: &Subject, state: &State, call: &Call, is_bound: bool) -> Vec<(String, Term)> {
    let theirs = call.rules(loose, state);
    let is_let_through = !Term::any(theirs.iter().map(|rule| rule.denies));
    let unchanged = BTreeSet::from_iter(theirs.iter().map(Fingerprints::of_rule));
    let is_covered = |demand: &Demand| {
        let covers = |other: &Demand| {
            let is_as_strict = other.is_of_user.equals(demand.is_of_user)
                & same(&other.role, &demand.role)
                & demand.people.at_most(other.people);
            other.entry.some(is_as_strict)
        };
        Term::any(theirs.iter().flat_map(|rule| &rule.demands).map(covers))
    };
    // Which reads are excused from waiting for a fact depends on what all the rules read.
    let may_be_excused = call.action.is_read() && !reads_alike(strict, loose);
    let way = |rule: Rule| {
        let stops = match unchanged.contains(&Fingerprints::of_rule(&rule)) {
            true => rule.may_doubt & (is_bound && may_be_excused).into(),
            false => {
                let asks_more = Term::any(rule.demands.iter().map(|demand| demand.entry.some(!is_covered(demand))));
                let is_unsure = rule.may_fail | (rule.may_doubt & (rule.kind != EntryKind::Warn).into());
                rule.denies | asks_more | (is_unsure & is_bound.into())
            }
        };
        (rule.title, stops & is_let_through)
    };
    call.rules(strict, state).into_iter().map(way).filter(|(_, stops)| *stops != Term::FALSE).collect()
}

fn reads_alike(one: &Subject, other: &Subject) -> bool {
    one.agent
        .actions
        .iter()
        .filter(|action| !action.provides.is_empty())
        .all(|action| one.guarding(action) == other.guarding(action))
}

/// An example, once the real gate has confirmed it.
fn difference(solver: &mut Solver, strict: &Subject, loose: &Subject, action: &Action) -> Option<Difference> {
    let catalog = Catalog::new(Arc::new(strict.program.clone()), Some(&strict.agent.name)).ok()?;
    let relevant = &strict.guarding(action) | &loose.guarding(action);
    let uses_principal = strict.uses_principal() || loose.uses_principal();
    for (size, is_bound) in [(1, false), (2, false), (2, true), (8, false)] {
        let mut state = fresh_state(strict, Size::AtMost(size));
        for (name, value) in state.stored.iter_mut() {
            let input = strict.agent.input(name);
            let default = strict.agent.facts.get(name).and_then(|fact| fact.default.as_ref());
            if input.is_some() || default.is_some() {
                *value = value.there();
            } else if !relevant.contains(name) {
                *value = crate::state::nothing(strict.agent, name);
            }
        }
        if !uses_principal {
            state.principal = Sym::from(&belay_engine::principal(None).ok()?);
        }
        let call = Call::chosen(strict, &state, action, Size::AtMost(size));
        let args = record_of(&call.args);
        let wanted = Vec::from_iter(state.stored.values().chain([&args, &state.principal]).flat_map(Sym::terms));
        let is_loosened = Term::any(ways(strict, loose, &state, &call, is_bound).into_iter().map(|(_, way)| way));
        let Some(model) = example(solver, &[call.is_sent(), is_loosened], &wanted) else { continue };
        let read = |args: &Sym, model: &Model| args.read(model).zip(state.principal.read(model));
        let Some((args, principal)) = read(&args, &model) else { continue };
        let known = state.stored.iter().filter_map(|(name, value)| Some((name.clone(), value.read(&model)?)));
        let mut found = Difference {
            action: action.name.clone(),
            args,
            principal,
            known: known.collect(),
            stricter: Verdict::default(),
            looser: Verdict::default(),
        };
        let is_confirmed =
            |found: &mut Difference| found.judge(&catalog, strict.policies[0], loose.policies[0]).is_some();
        if !is_confirmed(&mut found) {
            continue;
        }
        for name in Vec::from_iter(found.known.keys().filter(|name| strict.agent.input(name).is_none()).cloned()) {
            let value = found.known.remove(&name);
            if !is_confirmed(&mut found) {
                found.known.extend(value.map(|value| (name, value)));
            }
        }
        return Some(found);
    }
    None
}

impl Difference {
    /// Asks the real gate under each set of policies, and keeps the verdicts if the second is looser.
    fn judge(&mut self, catalog: &Arc<Catalog>, strict: &Policies, loose: &Policies) -> Option<()> {
        let mut start = Start { principal: Some(self.principal.to_json()), ..Start::default() };
        for (name, value) in &self.known {
            let given = if catalog.agent().input(name).is_some() { &mut start.inputs } else { &mut start.facts };
            given.push((name.to_string(), Typed::Json(value.to_tagged_json())));
        }
        let verdict = |policies| {
            let mut audit = Audit::supposing(catalog.clone(), (policies, None), &start, Time::parse(START)?).ok()?;
            Some(
                audit
                    .call(&Recorded { action: &self.action, arguments: Ok(self.args.to_json()), result: None })
                    .verdict,
            )
        };
        let (stricter, looser) = verdict(strict).zip(verdict(loose))?;
        is_looser(&stricter, &looser).then(|| (self.stricter, self.looser) = (stricter, looser))
    }
}

fn is_looser(strict: &Verdict, loose: &Verdict) -> bool {
    let quorum = |finding: &belay_policy::Finding| finding.quorum.as_deref().cloned().unwrap_or_default();
    let is_covered = |wanted: &belay_policy::Finding| {
        loose.ask.iter().any(|asked| {
            asked.of == wanted.of
                && quorum(asked).role == quorum(wanted).role
                && quorum(asked).people >= quorum(wanted).people
        })
    };
    loose.ruling() != Ruling::Deny && (strict.ruling() == Ruling::Deny || !strict.ask.iter().all(is_covered))
}
