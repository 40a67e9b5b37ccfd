//! The state as expressions see it.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use belay_ir::time::Time;
use belay_ir::{Decimal, Evaluator, Expr, FactRef, Judgement, Map, Name, Outcome, Scope, Trace, Unknown, Value, Var};

use crate::log::CallId;
use crate::state::State;
use crate::state::calls::Phase;
use crate::state::totals::Totals;

/// A run's facts, calls and time, to evaluate expressions against.
#[derive(Clone, Copy)]
pub struct View<'a> {
    state: &'a State,
    args: Option<&'a Map>,
    /// Parameters that have no value yet, and why.
    unfilled: &'a [(Name, Unknown)],
    vars: &'a [(Var, Value)],
    /// Facts as they might be. `None` is one that would not be usable.
    supposed: Option<&'a Supposed>,
    more_calls: Option<(&'a Name, u32)>,
    counting: Counting,
    recorder: Option<&'a RefCell<BTreeSet<FactRef>>>,
    totals: Option<&'a Totals<'a>>,
}

pub(crate) type Supposed = BTreeMap<FactRef, Option<Value>>;

/// Which calls `called` counts.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Counting {
    /// Those that happened or may have. A write that is being admitted again is not counted against itself.
    Possible { except: Option<CallId> },
    /// Only those that are known to have happened, since unknown is never success.
    Proven,
    /// Those that had happened when this call was admitted. The time is then that call's too.
    Before(CallId),
}

impl<'a> View<'a> {
    pub(crate) fn of(state: &'a State) -> Self {
        let counting = Counting::Possible { except: None };
        Self {
            state,
            args: None,
            unfilled: &[],
            vars: &[],
            supposed: None,
            more_calls: None,
            counting,
            recorder: None,
            totals: None,
        }
    }

    pub fn with_args(self, args: &'a Map) -> Self {
        Self { args: Some(args), unfilled: &[], ..self }
    }

    pub(crate) fn with_some_args(self, args: &'a Map, unfilled: &'a [(Name, Unknown)]) -> Self {
        Self { args: Some(args), unfilled, ..self }
    }

    pub(crate) fn with_vars(self, vars: &'a [(Var, Value)]) -> Self {
        Self { vars, ..self }
    }

    pub(crate) fn supposing(self, facts: &'a Supposed) -> Self {
        Self { supposed: Some(facts), ..self }
    }

    pub(crate) fn after_calls(self, action: &'a Name, more: u32) -> Self {
        Self { more_calls: Some((action, more)), ..self }
    }

    pub(crate) fn counting(self, counting: Counting) -> Self {
        Self { counting, ..self }
    }

    /// Notes every fact that is looked at, even only to see whether it is known.
    pub(crate) fn recorded_in(self, recorder: &'a RefCell<BTreeSet<FactRef>>) -> Self {
        Self { recorder: Some(recorder), ..self }
    }

    pub(crate) fn with_totals(self, totals: &'a Totals<'a>) -> Self {
        Self { totals: Some(totals), ..self }
    }

    pub(crate) fn unrecorded(self) -> Self {
        Self { recorder: None, ..self }
    }

    pub(crate) fn state(&self) -> &'a State {
        self.state
    }

    pub(crate) fn is_hypothetical(&self) -> bool {
        self.supposed.is_some()
    }

    pub(crate) fn evaluator(&self) -> Evaluator<'_> {
        Evaluator::new(&self.state.agent().lets, self)
    }

    pub fn eval(&self, expr: &Expr) -> (Outcome, Trace) {
        let mut evaluator = self.evaluator();
        (evaluator.value(expr), evaluator.take_trace())
    }

    pub(crate) fn truth(&self, expr: &Expr) -> Result<bool, Unknown> {
        self.evaluator().truth(expr)
    }

    /// An author's text. What is not known yet shows as an ellipsis.
    pub(crate) fn say(&self, text: &Expr) -> String {
        match text {
            Expr::Text(parts) => parts.iter().map(|part| self.say(part)).collect(),
            part => self.evaluator().value(part).map_or_else(|_| "…".into(), |value| value.to_text()),
        }
    }

    fn record(&self, fact: &FactRef) {
        if let Some(recorder) = self.recorder {
            recorder.borrow_mut().insert(fact.clone());
        }
    }

    fn supposed_fact(&self, supposed: &Supposed, fact: &FactRef) -> Option<Value> {
        if let Some(value) = supposed.get(fact) {
            return value.clone();
        }
        let value = self.state.facts.value(fact)?;
        let Some(map) = value.as_map().filter(|_| self.state.catalog.is_whole_map(fact)) else { return Some(value) };
        let mut map = map.clone();
        for (other, entry) in supposed.iter().filter(|(other, _)| other.name == fact.name) {
            match (&other.key, entry) {
                (Some(key), Some(entry)) => map.insert(key.clone(), entry.clone()),
                (Some(key), None) => map.remove(key),
                (None, _) => None,
            };
        }
        Some(map.into())
    }
}

impl Scope for View<'_> {
    fn fact(&self, fact: &FactRef) -> Option<Value> {
        self.record(fact);
        match self.supposed {
            Some(supposed) => self.supposed_fact(supposed, fact),
            None => self.state.facts.value(fact),
        }
    }

    fn is_verified(&self, fact: &FactRef) -> bool {
        self.record(fact);
        let is_supposed_usable = self.supposed.and_then(|supposed| supposed.get(fact)).map(Option::is_some);
        let is_past = matches!(self.counting, Counting::Before(_));
        let mut entries = self.state.facts.within(fact).peekable();
        entries.peek().is_some()
            && entries
                .all(|(_, entry)| entry.verified && is_supposed_usable.filter(|_| is_past).unwrap_or(entry.is_usable()))
    }

    fn called(&self, action: &str) -> u32 {
        let calls = &self.state.calls;
        let is_own = |id: &&CallId| &*calls[**id].proposal.action == action;
        let counted = match self.counting {
            Counting::Proven => calls.successes(action),
            Counting::Possible { except } => {
                let unknown = calls.unknown.iter().filter(is_own).filter(|id| Some(**id) != except);
                calls.successes(action) + unknown.count() as u32
            }
            Counting::Before(call) => {
                let earlier = calls.history[..calls[call].history_before].iter().filter(is_own);
                earlier.filter(|id| calls[**id].phase == Phase::Done).count() as u32
            }
        };
        counted + self.more_calls.filter(|(name, _)| &***name == action).map_or(0, |(_, more)| more)
    }

    fn arg(&self, name: &str) -> Outcome {
        match self.unfilled.iter().find(|(unfilled, _)| &**unfilled == name) {
            Some((_, why)) => Err(why.clone()),
            None => self.args.map(|args| args.get(name).cloned().unwrap_or_default()).ok_or(Unknown::Open),
        }
    }

    fn var(&self, var: Var) -> Outcome {
        if var == Var::Principal {
            return Ok(self.state.principal.clone());
        }
        self.vars.iter().find(|(known, _)| *known == var).map(|(_, value)| value.clone()).ok_or(Unknown::Open)
    }

    fn now(&self) -> Time {
        match self.counting {
            Counting::Before(call) => self.state.calls[call].sent_at,
            _ => self.state.now,
        }
    }

    fn total(&self, name: &Name, key: &Value) -> Outcome {
        let (totals, ledger) = self.totals.zip(self.state.agent().ledgers.get(name)).ok_or(Unknown::Open)?;
        totals.of_ledger(name, ledger, key).ok_or_else(|| Unknown::Error(format!("`{name}` cannot be read now")))
    }

    fn score(&self, judgement: &Judgement) -> Option<Decimal> {
        self.state.scores.get(judgement).map(|(score, _)| *score)
    }
}
