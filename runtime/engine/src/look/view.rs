//! The state as expressions see it, and what an unmet condition still needs.

use std::collections::{BTreeMap, BTreeSet};

use belay_ir::time::Time;
use belay_ir::{
    Condition, Decimal, Evaluator, Expr, FactRef, Judgement, Map, Name, Outcome, Scope, Trace, Unknown, Value, Var,
    text,
};

use crate::state::State;

/// How many more calls are tried, in thought, to tell whether calling an action would help.
const MOST_WANTED_CALLS: u32 = 64;

#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    state: &'a State,
    args: Option<&'a Map>,
    /// Parameters that have no value yet, and why.
    unfilled: &'a [(Name, Unknown)],
    vars: &'a [(Var, Value)],
    supposed: Option<&'a Supposed>,
}

/// A state that might be.
#[derive(Default)]
pub(crate) struct Supposed {
    /// `None` is a fact that would not be usable.
    pub(crate) facts: BTreeMap<FactRef, Option<Value>>,
    pub(crate) calls: Option<(Name, u32)>,
}

/// What unmet conditions are waiting for.
#[derive(Clone, Default)]
pub(crate) struct Needs {
    pub(crate) facts: BTreeSet<FactRef>,
    /// Keyed facts of which more entries might help.
    pub(crate) more: BTreeSet<Name>,
    pub(crate) calls: BTreeSet<Name>,
    pub(crate) unjudged: Vec<Judgement>,
    /// What they read, which is where a root cause is looked for.
    pub(crate) read: BTreeSet<FactRef>,
}

pub(crate) struct Weighed {
    pub(crate) truth: Result<bool, Unknown>,
    pub(crate) needs: Needs,
}

impl Needs {
    pub(crate) fn add(&mut self, other: &Needs) {
        self.facts.extend(other.facts.iter().cloned());
        self.more.extend(other.more.iter().cloned());
        self.calls.extend(other.calls.iter().cloned());
        self.unjudged.extend(other.unjudged.iter().cloned());
        self.read.extend(other.read.iter().cloned());
    }

    /// Whether some action could still supply something.
    pub(crate) fn wants_work(&self) -> bool {
        !(self.facts.is_empty() && self.more.is_empty() && self.calls.is_empty())
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = String> {
        let more = self
            .more
            .iter()
            .filter(|name| !self.facts.iter().any(|fact| fact.name == **name))
            .map(|name| format!("{name}[…]"));
        self.facts
            .iter()
            .map(FactRef::to_string)
            .chain(more)
            .chain(self.calls.iter().map(|name| format!("called({name})")))
    }
}

impl From<Trace> for Needs {
    fn from(trace: Trace) -> Self {
        Self { facts: trace.missed, read: trace.read, unjudged: trace.unjudged, ..Self::default() }
    }
}

impl Weighed {
    pub(crate) fn holds(&self) -> bool {
        self.truth == Ok(true)
    }

    /// Not true, and nothing that is merely missing would make it so.
    pub(crate) fn is_broken(&self) -> bool {
        !self.holds() && self.truth != Err(Unknown::Open) && !self.needs.wants_work() && self.needs.unjudged.is_empty()
    }

    /// Why the expression written as `written` is not true.
    pub(crate) fn why_not(&self, written: &str) -> String {
        match &self.truth {
            _ if self.needs.wants_work() => format!("it needs {}", text::list(self.needs.names(), 6)),
            Ok(_) => format!("`{written}` is false"),
            Err(unknown) => format!("`{written}` is unknown: {}", why_unknown(unknown, &self.needs.facts)),
        }
    }
}

pub(crate) fn why_unknown(unknown: &Unknown, missed: &BTreeSet<FactRef>) -> String {
    match unknown {
        Unknown::Missing if missed.is_empty() => "it is not known yet".into(),
        Unknown::Missing => format!("it needs {}", text::list(missed, 6)),
        Unknown::Open => "it reads something that this call does not have".into(),
        Unknown::Absent(key) => format!("there is no field or key `{key}`"),
        Unknown::Error(reason) => reason.clone(),
    }
}

impl State {
    pub(crate) fn view(&self) -> View<'_> {
        View { state: self, args: None, unfilled: &[], vars: &[], supposed: None }
    }
}

impl<'a> View<'a> {
    pub(crate) fn with_args(self, args: &'a Map, unfilled: &'a [(Name, Unknown)]) -> Self {
        Self { args: Some(args), unfilled, ..self }
    }

    pub(crate) fn with_vars(self, vars: &'a [(Var, Value)]) -> Self {
        Self { vars, ..self }
    }

    pub(crate) fn supposing(self, supposed: &'a Supposed) -> Self {
        Self { supposed: Some(supposed), ..self }
    }

    pub(crate) fn evaluator(&self) -> Evaluator<'_> {
        Evaluator::new(&self.state.agent().lets, self)
    }

    pub(crate) fn eval(&self, expr: &Expr) -> (Outcome, Trace) {
        let mut evaluator = self.evaluator();
        (evaluator.value(expr), evaluator.take_trace())
    }

    pub(crate) fn truth(&self, expr: &Expr) -> Result<bool, Unknown> {
        self.evaluator().truth(expr)
    }

    /// Text for people and models. What is not known yet shows as an ellipsis.
    pub(crate) fn say(&self, text: &Expr) -> String {
        let part = |expr: &Expr| self.evaluator().value(expr).map_or_else(|_| "…".into(), |value| value.to_text());
        if let Expr::Text(parts) = text { parts.iter().map(part).collect() } else { part(text) }
    }

    /// The author's description of a condition, or else why it is not true.
    pub(crate) fn complain(&self, condition: &Condition, weighed: &Weighed) -> String {
        match (&condition.description, weighed.truth == Ok(false) && !weighed.needs.wants_work()) {
            (Some(description), true) => self.say(description),
            (Some(description), false) => format!("{}; {}", self.say(description), weighed.why_not(&condition.text)),
            (None, _) => weighed.why_not(&condition.text),
        }
    }

    pub(crate) fn weigh(&self, expr: &Expr) -> Weighed {
        let mut evaluator = self.evaluator();
        let (truth, mut trace) = (evaluator.truth(expr), evaluator.take_trace());
        if truth == Ok(true) {
            return Weighed { truth, needs: Needs { read: trace.read, ..Needs::default() } };
        }
        let holds_if = |supposed: &Supposed| View { supposed: Some(supposed), ..*self }.truth(expr) == Ok(true);
        let would_help = |action: &Name| {
            // A great many settles any lower bound at once.
            [1 << 24]
                .into_iter()
                .chain(1..=MOST_WANTED_CALLS)
                .any(|more| holds_if(&Supposed { calls: Some((action.clone(), more)), ..Supposed::default() }))
        };
        // With a fact missing the test cannot come true, so a count that is still zero is taken as wanted.
        let counted = std::mem::take(&mut trace.counted).into_iter();
        let calls = counted
            .filter(|action| would_help(action) || (self.called(action) == 0 && self.needs_a_call(expr, action)))
            .collect();
        // `count(pages) >= 3` is false without any entries too, so it is unfinished, not broken.
        let maps: Vec<&FactRef> =
            trace.read.iter().filter(|fact| fact.key.is_none() && self.state.agent().is_keyed(&fact.name)).collect();
        let emptied = || Supposed {
            facts: maps.iter().map(|map| ((*map).clone(), Some(Map::new().into()))).collect(),
            calls: None,
        };
        let more = if maps.is_empty() || holds_if(&emptied()) {
            BTreeSet::new()
        } else {
            maps.iter().map(|map| map.name.clone()).collect()
        };
        Weighed { truth, needs: Needs { more, calls, ..trace.into() } }
    }

    /// Whether the expression is false for lack of a call, though one call alone would not make it true.
    fn needs_a_call(&self, expr: &Expr, action: &Name) -> bool {
        let Expr::And(left, right) = expr else { return false };
        let supposed = Supposed { calls: Some((action.clone(), 1)), ..Supposed::default() };
        let helped = |side: &Expr| {
            self.truth(side) == Ok(false) && View { supposed: Some(&supposed), ..*self }.truth(side) == Ok(true)
        };
        [left, right].into_iter().any(|side| helped(side) || self.needs_a_call(side, action))
    }
}

impl Scope for View<'_> {
    fn fact(&self, fact: &FactRef) -> Option<Value> {
        let Some(supposed) = self.supposed else { return self.state.facts.value(fact) };
        if let Some(value) = supposed.facts.get(fact) {
            return value.clone();
        }
        let value = self.state.facts.value(fact)?;
        let Some(map) = value.as_map().filter(|_| fact.key.is_none() && self.state.agent().is_keyed(&fact.name)) else {
            return Some(value);
        };
        let mut map = map.clone();
        for (key, entry) in supposed
            .facts
            .iter()
            .filter(|(other, _)| other.name == fact.name)
            .filter_map(|(other, entry)| Some((other.key.as_ref()?, entry)))
        {
            match entry {
                Some(entry) => map.insert(key.clone(), entry.clone()),
                None => map.remove(key),
            };
        }
        Some(map.into())
    }

    fn is_verified(&self, fact: &FactRef) -> bool {
        let mut entries = self.state.facts.within(fact).peekable();
        entries.peek().is_some() && entries.all(|(_, entry)| entry.is_usable() && entry.verified)
    }

    fn called(&self, action: &str) -> u32 {
        let more = self
            .supposed
            .and_then(|supposed| supposed.calls.as_ref())
            .filter(|(name, _)| &**name == action)
            .map_or(0, |(_, more)| *more);
        self.state.tried.get(action).map_or(0, |tried| tried.successes) + more
    }

    fn arg(&self, name: &str) -> Outcome {
        match self.unfilled.iter().find(|(unfilled, _)| &**unfilled == name) {
            Some((_, why)) => Err(why.clone()),
            None => self.args.map(|args| args.get(name).cloned().unwrap_or_default()).ok_or(Unknown::Open),
        }
    }

    fn var(&self, var: Var) -> Outcome {
        match var {
            Var::Principal => Ok(self.state.principal.clone()),
            _ => self.vars.iter().find(|(known, _)| *known == var).map(|(_, value)| value.clone()).ok_or(Unknown::Open),
        }
    }

    fn now(&self) -> Time {
        self.state.now
    }

    fn score(&self, judgement: &Judgement) -> Option<Decimal> {
        self.state.scores.get(judgement).copied()
    }
}
