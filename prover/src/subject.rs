//! The agent that is being reasoned about, with what its declarations and its test say of how a run can go.

use std::collections::{BTreeMap, BTreeSet};

use belay_ir::{Action, Agent, Expr, Function, Gives, Move, Name, Param, Program, Test, Value, Via};
use belay_policy::{Doc, Policies, Stage};

use crate::rego::input::action_doc;

#[derive(Clone)]
pub(crate) struct Subject<'a> {
    pub(crate) program: &'a Program,
    /// One for each agent of the program.
    pub(crate) all_policies: &'a [Policies],
    pub(crate) agent: &'a Agent,
    /// Those of the agents above it, then its own.
    pub(crate) policies: Vec<&'a Policies>,
    /// Without one, any principal and any result is possible.
    pub(crate) test: Option<&'a Test>,
    pub(crate) traits: BTreeMap<Name, Traits>,
    /// Those that the test's lines name in `approved("ROLE")`.
    pub(crate) roles: BTreeSet<Name>,
}

/// What can happen to an input or a fact, apart from an action's providing it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Traits {
    pub(crate) is_settable: bool,
    /// It may take any value at any time: from the user, from memory, from research or from an `undo`.
    pub(crate) is_free: bool,
    /// Its default may come back.
    pub(crate) resets: bool,
    /// Once it is known it stays known, unless the user disputes it.
    pub(crate) is_steady: bool,
    pub(crate) is_verified: bool,
}

impl<'a> Subject<'a> {
    pub(crate) fn new(
        program: &'a Program,
        all_policies: &'a [Policies],
        name: &str,
        test: Option<&'a Test>,
    ) -> Option<Self> {
        let position = program.agents.iter().position(|agent| &*agent.name == name)?;
        let (agent, policies) = (&program.agents[position], vec![all_policies.get(position)?]);
        let mut subject =
            Self { program, all_policies, agent, policies, test, traits: BTreeMap::new(), roles: BTreeSet::new() };
        subject.roles = subject.roles_named();
        subject.traits = agent.value_names().map(|name| (name.into(), subject.traits_of(name))).collect();
        Some(subject)
    }

    /// Every agent that works for it, at any depth. Each is held at least to its own policies and to this one's.
    pub(crate) fn sub_agents(&self) -> Vec<Self> {
        let (mut found, mut pending) = (Vec::<Self>::new(), vec![self.agent]);
        while let Some(agent) = pending.pop() {
            for action in &agent.actions {
                if let Via::Agent(name) = &action.via
                    && found.iter().all(|sub| sub.agent.name != *name)
                    && let Some(mut sub) = Self::new(self.program, self.all_policies, name, None)
                {
                    sub.roles.clone_from(&self.roles);
                    sub.policies.splice(0..0, self.policies.clone());
                    pending.push(sub.agent);
                    found.push(sub);
                }
            }
        }
        found
    }

    pub(crate) fn action(&self, name: &str) -> Option<&'a Action> {
        self.agent.actions.iter().find(|action| &*action.name == name)
    }

    pub(crate) fn moves(&self) -> impl Iterator<Item = &'a Move> + use<'a> {
        self.test.into_iter().flat_map(|test| &test.lines).map(|line| &line.does)
    }

    fn roles_named(&self) -> BTreeSet<Name> {
        let mut roles = BTreeSet::new();
        for does in self.moves() {
            let Move::Always { holds, .. } = does else { continue };
            holds.walk(&mut |part| {
                if let Expr::Binary(belay_ir::BinaryOp::In, role, list) = part
                    && let (Expr::Const(Value::String(role)), Expr::Index(call, _)) = (&**role, &**list)
                    && **call == Expr::Var(belay_ir::Var::Call)
                {
                    roles.insert(role.clone());
                }
            });
        }
        roles
    }

    /// `None` if it may be any.
    pub(crate) fn principal(&self) -> Option<Value> {
        let given = self.moves().filter_map(|does| if let Move::As(who) = does { Some(who.to_json()) } else { None });
        self.test.and_then(|_| belay_engine::principal(given.last().as_ref()).ok())
    }

    pub(crate) fn uses_principal(&self) -> bool {
        self.policies.iter().any(|policies| policies.reads("principal"))
            || self.agent.exprs().any(|expr| expr.contains(|part| *part == Expr::Var(belay_ir::Var::Principal)))
    }

    pub(crate) fn given(&self, name: &str) -> Option<&'a Value> {
        let all = self.moves().filter_map(|does| if let Move::Given(all) = does { Some(all) } else { None });
        all.flatten().filter(|(given, _)| given == name).last().map(|(_, value)| value)
    }

    /// All that an action's stubs may give, if from the start one of them fits every call.
    pub(crate) fn stubs(&self, action: &Action) -> Option<Vec<(&'a Value, &'a Gives)>> {
        let of_action = |does: &'a Move| match does {
            Move::Stub { action: name, args, gives, once } if *name == action.name => Some((args, gives, *once)),
            _ => None,
        };
        let mut at_the_start = self.moves().take_while(|does| does.is_setting()).filter_map(of_action);
        let always_fits = at_the_start.any(|(args, _, once)| !once && args.as_map().is_none_or(|args| args.is_empty()));
        let is_served = !matches!(action.via, Via::User(_) | Via::Model) && action.pages.is_none();
        (always_fits && is_served)
            .then(|| self.moves().filter_map(of_action).map(|(args, gives, _)| (args, gives)).collect())
    }

    /// With any stub, an action that the engine would carry out itself is sent to the test.
    pub(crate) fn has_stub(&self, action: &Action) -> bool {
        self.moves().any(|does| matches!(does, Move::Stub { action: name, .. } if *name == action.name))
    }

    /// Whether its result comes in the same step in which it is sent.
    pub(crate) fn is_immediate(&self, action: &Action) -> bool {
        let is_own = action.via == Via::Model || (matches!(action.via, Via::Eval(_)) && !self.has_stub(action));
        is_own && !self.gates_results()
    }

    /// Whether code would bind a write's arguments at another attempt as it did at the first. One that cannot have
    /// happened is dropped if the user corrects anything behind it, so only time can change them.
    pub(crate) fn binds_alike(&self, action: &'a Action) -> bool {
        let mut varies = false;
        self.agent.walk(action.params.iter().filter_map(Param::expr), |part| {
            varies |= match part {
                Expr::Fact(name) if self.agent.is_keyed(name) => true,
                Expr::Fact(name) | Expr::Entry(name, _) => {
                    self.agent.facts.get(name).is_some_and(|fact| fact.expires.is_some())
                }
                Expr::Known(_) | Expr::Verified(..) | Expr::Called(_) | Expr::Call(Function::Now, _) => true,
                _ => false,
            };
        });
        !varies
            && !action.is_repeatable()
            && !self.is_tangled()
            && !self.agent.facts.values().any(|fact| fact.expires.is_some() && fact.default.is_some())
    }

    pub(crate) fn gates_results(&self) -> bool {
        self.policies.iter().any(|policies| policies.covers(Stage::Result))
    }

    /// Whether it is a read that the engine may send beside others.
    pub(crate) fn may_overlap(&self, action: &Action) -> bool {
        let conditions = action.requires.iter().chain(&action.constraints).chain(&self.agent.hard);
        let mut exprs = conditions.map(|condition| &condition.expr).chain(self.agent.lets.values());
        let counts = exprs.any(|expr| expr.contains(|part| matches!(part, Expr::Called(_) | Expr::Total(..))));
        action.is_read() && !counts && !self.policies.iter().any(|policies| policies.reads("history"))
    }

    /// A fallback takes its call's place among others that are in flight, and then anything may overlap.
    pub(crate) fn is_tangled(&self) -> bool {
        let fallback = |action: &Action| self.action(action.fallback.as_ref()?);
        self.agent
            .actions
            .iter()
            .any(|action| fallback(action).is_some_and(|other| self.may_overlap(action) && !self.may_overlap(other)))
    }

    pub(crate) fn providers(&self, fact: &'a str) -> impl Iterator<Item = &'a Action> + Clone + use<'a> {
        self.agent.actions.iter().filter(move |action| action.provides_fact(fact))
    }

    /// The inputs and facts that admission may read for a call.
    pub(crate) fn guarding(&self, action: &Action) -> BTreeSet<Name> {
        let agent = self.agent;
        let checks = agent.checkpoints.iter().flat_map(|checkpoint| &checkpoint.checks).map(|check| &check.expr);
        let mut names =
            agent.mentioned(action.exprs().chain(checks).chain(agent.filters.iter().map(|filter| &filter.when)));
        let about = Doc::from(&action_doc(action));
        for policies in &self.policies {
            for stage in [Stage::Offer, Stage::Call, Stage::Result].into_iter().filter(|stage| policies.covers(*stage))
            {
                let reads = policies.reads_at(stage, Some(&about));
                let is_read = |name: &&str| reads.facts.contains(name) || reads.inputs.contains(name);
                names.extend(agent.value_names().filter(is_read).map(Name::from));
            }
        }
        names
    }

    fn traits_of(&self, name: &'a str) -> Traits {
        let is_disputed = self.moves().any(|does| matches!(does, Move::Disputes(_)));
        let Some(fact) = self.agent.facts.get(name) else {
            return Traits { is_settable: true, is_free: true, is_steady: !is_disputed, ..Traits::default() };
        };
        let mut providers = self.providers(name);
        let is_settable = fact.correctable || providers.clone().any(|action| matches!(action.via, Via::User(_)));
        let has_other_source = self.agent.memory.remember.contains_key(name) || self.agent.is_researched(name);
        let is_undone = providers.clone().any(|action| action.undo.is_some());
        let mut invalidated = self.agent.actions.iter().flat_map(|action| &action.invalidates);
        let goes_stale = fact.expires.is_some() || invalidated.any(|(other, _)| &**other == name);
        let verifies = |action: &Action, only: Option<&str>| {
            let mut provides = action.provides.iter().filter(|each| only.is_none_or(|only| &*each.fact == only));
            action.via != Via::Model && provides.all(|each| each.verified)
        };
        // Backtracking takes back a choice, and a correction whatever a read rested on. Two sources may disagree.
        let stands = |action: &Action| match action.is_read() {
            true => action.is_closed() && verifies(action, None) && self.guarding(action).is_empty(),
            false => action.via != Via::Model,
        };
        // Where no read could mend a stale fact, its default stands in at once.
        let has_stand_in = fact.default.is_some() && providers.clone().all(|action| !action.is_read());
        Traits {
            is_settable,
            is_free: is_settable || has_other_source || (is_undone && fact.default.is_some()),
            resets: goes_stale && fact.default.is_some(),
            is_steady: !is_disputed
                && !has_other_source
                && !is_undone
                && (!goes_stale || has_stand_in)
                && providers.clone().all(stands),
            is_verified: !is_settable
                && !has_other_source
                && fact.default.is_none()
                && providers.all(|action| verifies(action, Some(name))),
        }
    }
}
