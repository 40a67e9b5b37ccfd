//! Three-valued evaluation that reports what it read and what it missed.

mod logic;
mod trace;

use std::collections::BTreeMap;

pub use trace::{FactRef, Judgement, NoRun, Outcome, Scope, Trace, Unknown};

use crate::time::Duration;
use crate::{BinaryOp, Clause, Expr, Function, Name, Value, functions, operators};

/// Bounds the work of one evaluator, whatever the expression and the data.
const MAX_STEPS: usize = 20_000_000;
const MAX_DEPTH: usize = 400;

/// Evaluates expressions against one state. The trace gathers over all of them.
pub struct Evaluator<'a> {
    lets: &'a BTreeMap<Name, Expr>,
    scope: &'a dyn Scope,
    locals: Vec<(Name, Value)>,
    memo: BTreeMap<Name, Remembered>,
    read: Vec<FactRef>,
    missed: Vec<FactRef>,
    trace: Trace,
    steps: usize,
    depth: usize,
    negated: bool,
}

/// A `let`, evaluated once, with what it read and missed.
struct Remembered {
    outcome: Outcome,
    read: Vec<FactRef>,
    missed: Vec<FactRef>,
}

impl<'a> Evaluator<'a> {
    pub fn new(lets: &'a BTreeMap<Name, Expr>, scope: &'a dyn Scope) -> Self {
        Self {
            lets,
            scope,
            locals: Vec::new(),
            memo: BTreeMap::new(),
            read: Vec::new(),
            missed: Vec::new(),
            trace: Trace::default(),
            steps: 0,
            depth: 0,
            negated: false,
        }
    }

    /// The trace of everything evaluated since the last call.
    pub fn take_trace(&mut self) -> Trace {
        let (read, missed) = (self.read.drain(..).collect(), self.missed.drain(..).collect());
        Trace { read, missed, ..std::mem::take(&mut self.trace) }
    }

    pub fn value(&mut self, expr: &Expr) -> Outcome {
        self.spend(1)?;
        if self.depth == MAX_DEPTH {
            return Err(Unknown::Error(format!("the expression nests deeper than the limit of {MAX_DEPTH}")));
        }
        self.depth += 1;
        let outcome = self.compute(expr);
        self.depth -= 1;
        outcome
    }

    pub fn truth(&mut self, expr: &Expr) -> Result<bool, Unknown> {
        as_bool(self.value(expr))
    }

    /// The key that an expression gives for a keyed fact or a map.
    pub fn key(&mut self, expr: &Expr) -> Result<Name, Unknown> {
        as_key(&self.value(expr)?)
    }

    /// Calls `visit` for each binding of the clauses, and with the reason wherever a clause is unknown.
    pub fn each(&mut self, clauses: &[Clause], visit: &mut dyn FnMut(&mut Self, Result<(), Unknown>)) {
        let Some((clause, rest)) = clauses.split_first() else { return visit(self, Ok(())) };
        match (clause, self.value(clause.expr())) {
            (Clause::If(_), outcome) => match as_bool(outcome) {
                Ok(true) => self.each(rest, visit),
                Ok(false) => {}
                Err(unknown) => visit(self, Err(unknown)),
            },
            (Clause::For(name, _), Ok(Value::List(items))) => {
                for item in items.iter() {
                    if let Err(unknown) = self.spend(1) {
                        return visit(self, Err(unknown));
                    }
                    self.locals.push((name.clone(), item.clone()));
                    self.each(rest, visit);
                    self.locals.pop();
                }
            }
            (Clause::For(..), Ok(other)) => {
                visit(self, Err(Unknown::Error(format!("`for` needs a list, not {}", other.kind()))))
            }
            (Clause::For(..), Err(unknown)) => visit(self, Err(unknown)),
        }
    }

    fn compute(&mut self, expr: &Expr) -> Outcome {
        match expr {
            Expr::Const(value) => Ok(value.clone()),
            Expr::Text(parts) => self.text(parts),
            Expr::Fact(name) => self.fact(FactRef::whole(name)),
            Expr::Entry(name, key) => {
                self.key(key).and_then(|key| self.fact(FactRef { name: name.clone(), key: Some(key) }))
            }
            Expr::Let(name) => self.remembered(name),
            Expr::Local(name) => self.local(name),
            Expr::Arg(name) => self.scope.arg(name),
            Expr::Var(var) => self.scope.var(*var),
            Expr::Index(whole, index) => self.pair(whole, index).and_then(|(whole, index)| element(&whole, &index)),
            Expr::Negate(inner) => self.value(inner).and_then(negate),
            Expr::Not(inner) => self.not(inner).map(Value::Bool),
            Expr::And(left, right) => self.connect(false, [left, right]).map(Value::Bool),
            Expr::Or(left, right) => self.connect(true, [left, right]).map(Value::Bool),
            Expr::Coalesce(first, second) => match self.value(first) {
                Ok(Value::Null) | Err(Unknown::Absent(_)) => self.value(second),
                other => other,
            },
            Expr::Binary(op, left, right) => self.binary(*op, left, right),
            Expr::If(condition, then, otherwise) => {
                self.truth(condition).and_then(|holds| self.value(if holds { then } else { otherwise }))
            }
            Expr::List(items) => self.values(items).map(|items| Value::List(items.into())),
            Expr::Record(fields) => self.record(fields),
            Expr::Comprehension(item, clauses) => self.comprehension(item, clauses),
            Expr::Call(function, args) => self.call(*function, args),
            Expr::Matches(text, pattern) => self.value(text).and_then(|text| match text.as_str() {
                Some(text) => Ok(Value::Bool(pattern.is_match(text))),
                None => Err(Unknown::Error(format!("`matches` needs a string, not {}", text.kind()))),
            }),
            Expr::Known(inner) => self.known(inner).map(Value::Bool),
            Expr::Verified(name, key) => self.verified(name, key.as_deref()).map(Value::Bool),
            Expr::Called(action) => {
                self.trace.counted.insert(action.clone());
                Ok(i64::from(self.scope.called(action)).into())
            }
            Expr::Total(ledger, key) => self.value(key).and_then(|key| self.scope.total(ledger, &key)),
            Expr::Judge(value, rubric) => self.judge(value, rubric),
        }
    }

    fn spend(&mut self, steps: usize) -> Result<(), Unknown> {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > MAX_STEPS {
            return Err(Unknown::Error(format!("the expression takes more than the limit of {MAX_STEPS} steps")));
        }
        Ok(())
    }

    /// Charges for a value's whole size: shared parts are free to build, but not to print or compare.
    fn weigh(&mut self, value: &Value) -> Result<(), Unknown> {
        match value {
            Value::List(items) => self.spend(1).and_then(|()| items.iter().try_for_each(|item| self.weigh(item))),
            Value::Map(fields) => self.spend(1).and_then(|()| fields.values().try_for_each(|item| self.weigh(item))),
            other => self.spend(breadth(other)),
        }
    }

    fn fact(&mut self, fact: FactRef) -> Outcome {
        let value = self.scope.fact(&fact);
        if value.is_some() { &mut self.read } else { &mut self.missed }.push(fact);
        value.ok_or(Unknown::Missing)
    }

    fn local(&self, name: &Name) -> Outcome {
        let bound = self.locals.iter().rev().find(|(local, _)| local == name);
        bound.map(|(_, value)| value.clone()).ok_or_else(|| Unknown::Error(format!("`{name}` is not bound")))
    }

    fn remembered(&mut self, name: &Name) -> Outcome {
        if let Some(known) = self.memo.get(name) {
            self.read.extend_from_slice(&known.read);
            self.missed.extend_from_slice(&known.missed);
            let (outcome, steps) = (known.outcome.clone(), known.read.len() + known.missed.len());
            return self.spend(steps).and(outcome);
        }
        let expr = self.lets.get(name).ok_or_else(|| Unknown::Error(format!("there is no `let {name}`")))?;
        let (reads, misses) = (self.read.len(), self.missed.len());
        let outcome = self.value(expr).and_then(|value| self.weigh(&value).map(|()| value));
        let distinct =
            |facts: &[FactRef]| facts.iter().cloned().collect::<std::collections::BTreeSet<_>>().into_iter().collect();
        let (read, missed) = (distinct(&self.read[reads..]), distinct(&self.missed[misses..]));
        self.memo.insert(name.clone(), Remembered { outcome: outcome.clone(), read, missed });
        outcome
    }

    /// Evaluates every expression even after an unknown one, so that the gap is complete.
    fn values<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Result<Vec<Value>, Unknown> {
        let mut all = Ok(Vec::new());
        for expr in exprs {
            gather(&mut all, self.value(expr));
        }
        all
    }

    fn pair(&mut self, left: &Expr, right: &Expr) -> Result<(Value, Value), Unknown> {
        both(self.value(left), self.value(right))
    }

    fn text(&mut self, parts: &[Expr]) -> Outcome {
        let text: String = self.values(parts)?.iter().map(Value::to_text).collect();
        self.spend(text.len() / 4).map(|()| text.as_str().into())
    }

    fn record(&mut self, fields: &[(Name, Expr)]) -> Outcome {
        let values = self.values(fields.iter().map(|(_, expr)| expr))?;
        Ok(fields.iter().map(|(name, _)| name.clone()).zip(values).collect())
    }

    fn comprehension(&mut self, item: &Expr, clauses: &[Clause]) -> Outcome {
        let mut all = Ok(Vec::new());
        self.each(clauses, &mut |this, bound| gather(&mut all, bound.and_then(|()| this.value(item))));
        all.map(|items| Value::List(items.into()))
    }

    fn binary(&mut self, op: BinaryOp, left: &Expr, right: &Expr) -> Outcome {
        let null = Expr::Const(Value::Null);
        let tests_null = matches!(op, BinaryOp::Equal | BinaryOp::NotEqual) && (*left == null || *right == null);
        let mut side = |expr| match self.value(expr) {
            Err(Unknown::Absent(_)) if tests_null => Ok(Value::Null),
            other => other,
        };
        let (left, right) = both(side(left), side(right))?;
        self.spend((breadth(&left) + breadth(&right)) / 4)?;
        operators::apply(op, &left, &right).map_err(|error| Unknown::Error(error.to_string()))
    }

    fn call(&mut self, function: Function, args: &[Expr]) -> Outcome {
        match (function, args) {
            (Function::Now, _) => Ok(Value::Time(self.scope.now())),
            (Function::All, [items]) => self.quantify(false, items).map(Value::Bool),
            (Function::Any, [items]) => self.quantify(true, items).map(Value::Bool),
            _ => {
                let args = self.values(args)?;
                self.spend(args.iter().map(breadth).sum::<usize>() / 4)?;
                if function == Function::Join {
                    args.iter().try_for_each(|arg| self.weigh(arg))?;
                }
                let value = functions::call(function, &args).map_err(|error| Unknown::Error(error.to_string()))?;
                let made = if matches!(function, Function::Join | Function::Replace) { breadth(&value) } else { 0 };
                self.spend(made).map(|()| value)
            }
        }
    }

    fn judge(&mut self, value: &Expr, rubric: &Expr) -> Outcome {
        let (value, rubric) = self.pair(value, rubric)?;
        let judgement = Judgement { value, rubric: rubric.to_text() };
        let score = self.scope.score(&judgement);
        if score.is_none() {
            self.trace.unjudged.push(judgement);
        }
        score.map(Value::Number).ok_or(Unknown::Missing)
    }
}

fn breadth(value: &Value) -> usize {
    match value {
        Value::List(items) => items.len(),
        Value::Map(fields) => fields.len(),
        Value::String(text) => 1 + text.len() / 4,
        _ => 1,
    }
}

/// Of two reasons, the one that no choice of arguments can cure.
fn graver(first: Unknown, second: Unknown) -> Unknown {
    let rank = |unknown: &Unknown| match unknown {
        Unknown::Open => 0,
        Unknown::Absent(_) => 1,
        Unknown::Missing => 2,
        Unknown::Error(_) => 3,
    };
    if rank(&second) > rank(&first) { second } else { first }
}

fn both(left: Outcome, right: Outcome) -> Result<(Value, Value), Unknown> {
    match (left, right) {
        (Ok(left), Ok(right)) => Ok((left, right)),
        (Err(first), Err(second)) => Err(graver(first, second)),
        (Err(unknown), _) | (_, Err(unknown)) => Err(unknown),
    }
}

fn gather(all: &mut Result<Vec<Value>, Unknown>, next: Outcome) {
    match (&mut *all, next) {
        (Ok(values), Ok(value)) => values.push(value),
        (Ok(_), Err(unknown)) => *all = Err(unknown),
        (Err(first), Err(second)) => *first = graver(first.clone(), second),
        (Err(_), Ok(_)) => {}
    }
}

fn as_bool(outcome: Outcome) -> Result<bool, Unknown> {
    match outcome? {
        Value::Bool(flag) => Ok(flag),
        other => Err(Unknown::Error(format!("expected a bool, found {}", other.kind()))),
    }
}

fn as_key(value: &Value) -> Result<Name, Unknown> {
    match value {
        Value::String(key) => Ok(key.clone()),
        Value::Number(_) => Ok(value.to_text().into()),
        other => Err(Unknown::Error(format!("{} cannot be a key", other.kind()))),
    }
}

fn negate(value: Value) -> Outcome {
    match value {
        Value::Number(number) => Ok(Value::Number(-number)),
        Value::Duration(duration) => Ok(Value::Duration(Duration(duration.0.saturating_neg()))),
        other => Err(Unknown::Error(format!("cannot negate {}", other.kind()))),
    }
}

fn element(whole: &Value, index: &Value) -> Outcome {
    match (whole, index) {
        (Value::Map(_) | Value::Null, _) => {
            as_key(index).and_then(|key| whole.get(&key).cloned().ok_or(Unknown::Absent(key)))
        }
        (Value::List(items), Value::Number(position)) => {
            let found = usize::try_from(*position).ok().filter(|_| position.is_integer()).and_then(|at| items.get(at));
            found.cloned().ok_or_else(|| Unknown::Error(format!("a list of {} has no index {position}", items.len())))
        }
        _ => Err(Unknown::Error(format!("cannot read {} from {}", index.brief(), whole.kind()))),
    }
}
