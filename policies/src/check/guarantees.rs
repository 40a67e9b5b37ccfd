//! The facts that are certain to be usable when a stage is asked.

use std::collections::{BTreeMap, BTreeSet};

use belay_ir::{Action, Agent, Name, Prerequisite, Via, Wanted};

/// A chain of facts, each needed for the next, is followed this far.
const MAX_CHAIN: usize = 16;

pub(super) struct Guarantees<'a> {
    agent: &'a Agent,
    of_actions: Vec<Prerequisite>,
    providers: BTreeMap<&'a Name, Vec<usize>>,
    /// Facts that may stop being usable, so that having needed them once proves nothing.
    fleeting: BTreeSet<&'a Name>,
    /// For the fact in question, what was found of each other fact and `let`.
    known: BTreeMap<(Name, Name, Option<Wanted>), bool>,
}

impl<'a> Guarantees<'a> {
    pub(super) fn of(agent: &'a Agent) -> Self {
        let mut providers: BTreeMap<&Name, Vec<usize>> = BTreeMap::new();
        for (position, action) in agent.actions.iter().enumerate() {
            action.provides.iter().for_each(|provide| providers.entry(&provide.fact).or_default().push(position));
        }
        let expiring = agent.facts.iter().filter(|(_, fact)| fact.expires.is_some()).map(|(name, _)| name);
        let invalidated = agent.actions.iter().flat_map(|action| &action.invalidates).map(|(name, _)| name);
        let fleeting = expiring.chain(invalidated).collect();
        Self { agent, of_actions: agent.prerequisites_of_actions(), providers, fleeting, known: BTreeMap::new() }
    }

    pub(super) fn at_call(&mut self, action: usize, fact: &Name) -> bool {
        self.by_action(action, fact, 0) || self.by_plan(&self.agent.actions[action], fact)
    }

    pub(super) fn at_finish(&mut self, fact: &Name) -> bool {
        let agent = self.agent;
        let conditions = agent
            .criteria()
            .iter()
            .chain(&agent.hard)
            .map(|condition| agent.prerequisite(&condition.expr, Wanted::True));
        let all =
            conditions.chain(agent.output.iter().map(|output| agent.prerequisite(output, Wanted::Known))).collect();
        self.implies(&Prerequisite::All(all), fact, 0)
    }

    fn by_action(&mut self, action: usize, fact: &Name, depth: usize) -> bool {
        self.implies(&self.of_actions[action].clone(), fact, depth)
    }

    /// In every plan, each step that may use the action waits for one that makes the fact known.
    fn by_plan(&mut self, action: &Action, fact: &Name) -> bool {
        let agent = self.agent;
        let mut in_plan = |plan: &belay_ir::Plan| {
            let gives: BTreeSet<&Name> = (plan.steps.iter())
                .filter(|step| self.implies(&agent.prerequisite(&step.until.expr, Wanted::True), fact, 0))
                .map(|step| &step.name)
                .collect();
            let mut users =
                plan.steps.iter().filter(|step| step.using.is_empty() || step.using.contains(&action.name)).peekable();
            users.peek().is_some() && users.all(|step| !plan.before(step).is_disjoint(&gives))
        };
        agent.plans.iter().any(|plan| plan.when.is_none()) && agent.plans.iter().all(&mut in_plan)
    }

    fn implies(&mut self, held: &Prerequisite, fact: &Name, depth: usize) -> bool {
        let agent = self.agent;
        let (name, wanted) = match held {
            Prerequisite::All(parts) => return parts.iter().any(|part| self.implies(part, fact, depth)),
            Prerequisite::Any(parts) => return parts.iter().all(|part| self.implies(part, fact, depth)),
            Prerequisite::Fact(name) | Prerequisite::Verified(name) if name == fact => return true,
            Prerequisite::Called(action) => {
                let gives = |position: &usize| agent.actions[*position].name == *action;
                return !self.fleeting.contains(fact)
                    && self.providers.get(fact).is_some_and(|all| all.iter().any(gives));
            }
            Prerequisite::Fact(name) | Prerequisite::Verified(name) => (name, None),
            Prerequisite::Let(name, wanted) => (name, Some(*wanted)),
        };
        let key = (fact.clone(), name.clone(), wanted);
        if let Some(known) = self.known.get(&key) {
            return *known;
        }
        self.known.insert(key.clone(), false);
        let found = match wanted {
            Some(wanted) => {
                agent.lets.get(name).is_some_and(|expr| self.implies(&agent.prerequisite(expr, wanted), fact, depth))
            }
            None => depth < MAX_CHAIN && self.comes_with(name, fact, depth + 1),
        };
        self.known.insert(key, found);
        found
    }

    /// Whether every way to get `other` needs the fact, or gives it too.
    fn comes_with(&mut self, other: &Name, fact: &Name, depth: usize) -> bool {
        let (agent, providers) = (self.agent, self.providers.get(other).cloned().unwrap_or_default());
        let is_given = agent.facts.get(other).is_none_or(|declared| declared.correctable);
        let mut by = |position: usize| {
            let action = &agent.actions[position];
            let gives = action.provides.iter().any(|provide| provide.fact == *fact && provide.clauses.is_empty());
            !matches!(action.via, Via::User(_)) && (gives || self.by_action(position, fact, depth))
        };
        !is_given && !providers.is_empty() && providers.into_iter().all(&mut by) && !self.fleeting.contains(fact)
    }
}
