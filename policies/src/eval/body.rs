//! Runs one body: regorus goes through its variables and loops, and each of its sites is answered here.

use std::num::{NonZeroU32, NonZeroUsize};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use regorus::{Engine, PolicyLengthConfig, Value};

use super::sites::{Gives, RULE, Site, Sites, Test};
use super::{CURRENT, Evaluated, Gap, MAX_CALL_DEPTH, Mode, Session};
use crate::budget::ITEM_BYTES;
use crate::error::Failure;
use crate::rewrite::form::{Body, Term};
use crate::value::{is_in_opas_order, is_true, is_undefined, length, members};

/// Starting a body takes as long as this many operations.
const STEPS_TO_START: usize = 4;
/// One body, with the calls that it makes before it starts another, needs less stack than this.
const STACK_FOR_A_BODY: usize = 256 << 10;

/// One way in which a body holds.
pub(crate) struct Row {
    pub(crate) values: Vec<Value>,
    /// In doubt, what its tests lacked. It holds for certain only if there is none.
    pub(crate) gaps: Vec<Gap>,
}

#[derive(Default)]
pub(super) struct Frame {
    rows: Vec<Row>,
    /// What each statement lacked when it last ran. Every statement runs on the way to a result, so none is stale.
    slots: Vec<Vec<Gap>>,
}

/// What runs one body. Each is made at first use, so a rule that is never asked costs little.
#[derive(Default)]
pub(crate) struct Evaluators {
    as_opa: OnceLock<Result<Evaluator, Failure>>,
    in_doubt: OnceLock<Result<Evaluator, Failure>>,
}

enum Evaluator {
    /// The body has no variable to bind and no loop.
    OneSite(Arc<Site>),
    Engines(Pool),
}

struct Pool {
    original: Box<Engine>,
    /// As many as threads have needed at once.
    idle: Mutex<Vec<Engine>>,
}

fn evaluator_error(error: &anyhow::Error) -> Failure {
    Failure::Evaluator(crate::source::dissect(error).message)
}

impl Pool {
    fn idle(&self) -> MutexGuard<'_, Vec<Engine>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn take(&self) -> Engine {
        let idle = self.idle().pop();
        idle.unwrap_or_else(|| Engine::clone(&self.original))
    }
}

fn build(body: &Body, mode: Mode) -> anyhow::Result<Evaluator> {
    let sites = Sites::of(body, mode);
    if let [only] = &sites.all[..] {
        return Ok(Evaluator::OneSite(only.clone()));
    }
    let mut engine = Box::new(Engine::new());
    let unlimited = NonZeroUsize::MAX;
    engine.set_policy_length_config(PolicyLengthConfig {
        max_col: NonZeroU32::MAX,
        max_file_bytes: unlimited,
        max_lines: unlimited,
    });
    engine.add_policy(String::new(), sites.rego)?;
    for (number, site) in sites.all.into_iter().enumerate() {
        engine.add_extension(format!("f{number}"), site.arity(), Box::new(move |passed| answer(&site, &passed)))?;
    }
    Ok(Evaluator::Engines(Pool { original: engine, idle: Mutex::default() }))
}

fn answer(site: &Site, passed: &[Value]) -> anyhow::Result<Value> {
    let Some(session) = CURRENT.with_borrow(Clone::clone) else { anyhow::bail!("no decision is being made") };
    let variables = match passed {
        [Value::Array(packed)] if site.is_packed() => packed.as_slice(),
        _ => passed,
    };
    session.at_site(site, variables).map_err(|error| {
        session.error.replace(Some(error));
        anyhow::anyhow!("the operation failed")
    })
}

impl Session {
    pub(crate) fn run(&self, body: &Body, params: &[Value]) -> Evaluated<Vec<Row>> {
        if body.statements.is_empty()
            && let Some(values) = body.constant_results()
        {
            return Ok(vec![Row { values, gaps: Vec::new() }]);
        }
        if self.frames.borrow().len() >= MAX_CALL_DEPTH {
            return Err(Failure::Depth.into());
        }
        self.budget.spend(STEPS_TO_START)?;
        let evaluator = if self.is_in_doubt() { &body.evaluators.in_doubt } else { &body.evaluators.as_opa };
        let evaluator = evaluator.get_or_init(|| build(body, self.mode.get()).map_err(|error| evaluator_error(&error)));
        let evaluator = evaluator.as_ref().map_err(Failure::clone)?;
        self.frames.borrow_mut().push(Frame::default());
        let outcome = stacker::maybe_grow(STACK_FOR_A_BODY, 16 * STACK_FOR_A_BODY, || match evaluator {
            Evaluator::OneSite(site) => self.at_site(site, params).map(drop),
            Evaluator::Engines(pool) => self.run_on(pool, params),
        });
        let frame = self.frames.borrow_mut().pop().unwrap_or_default();
        outcome.map(|()| frame.rows)
    }

    fn run_on(&self, pool: &Pool, params: &[Value]) -> Evaluated<()> {
        let mut engine = pool.take();
        if !params.is_empty() {
            engine.set_input(params.to_vec().into());
        }
        if let Err(error) = engine.eval_rule(RULE.into()) {
            return Err(self.error.take().unwrap_or_else(|| evaluator_error(&error).into()));
        }
        if !params.is_empty() {
            engine.set_input(Value::Null);
        }
        pool.idle().push(engine);
        Ok(())
    }

    /// It is undefined if a test fails.
    fn at_site(&self, site: &Site, variables: &[Value]) -> Evaluated {
        self.budget.spend(1)?;
        for (slot, test) in &site.tests {
            if !self.passes(*slot, test, variables)? {
                return Ok(Value::Undefined);
            }
        }
        match &site.gives {
            Gives::Value(term) => self.value(term, variables, false),
            Gives::Assigned { term, has_conditions } => {
                Ok(self.assigned(&self.value(term, variables, false)?, *has_conditions))
            }
            Gives::Items { of, .. } if self.is_in_doubt() => self.items_in_doubt(&self.value(of, variables, true)?),
            Gives::Items { of, has_key } => self.items(&self.value(of, variables, true)?, *has_key),
            Gives::Row { results, is_enough } => match self.values(results, variables, false)? {
                Some(values) => Ok((self.add_row(values)? && *is_enough).into()),
                None => Ok(Value::Undefined),
            },
        }
    }

    fn passes(&self, slot: usize, test: &Test, variables: &[Value]) -> Evaluated<bool> {
        let lacked = match test {
            Test::Holds(term) if !self.is_in_doubt() => return Ok(is_true(&self.value(term, variables, true)?)),
            Test::Fails(term, _) if !self.is_in_doubt() => return Ok(!is_true(&self.value(term, variables, true)?)),
            Test::Holds(term) => self.holds(&self.value(term, variables, false)?),
            Test::Fails(term, operands) => self.fails(&self.value(term, variables, false)?, operands, variables),
            Test::IsPresent(var) => self.is_present(&variables[*var]),
        };
        Ok(lacked.map(|gaps| self.fill(slot, gaps)).is_some())
    }

    /// `is_tested`: the statement asks whether the value is there, so nothing is missed if it is not.
    fn value(&self, term: &Term, variables: &[Value], is_tested: bool) -> Evaluated {
        match term {
            Term::Const(value) => Ok(value.clone()),
            Term::Var(var) => Ok(variables[*var].clone()),
            Term::Call(call, arguments) => {
                self.budget.spend(1)?;
                match self.values(arguments, variables, is_tested && call.builtin_name() == Some("equal"))? {
                    Some(arguments) => self.call(call, &arguments, is_tested),
                    None => Ok(Value::Undefined),
                }
            }
        }
    }

    /// `None` if any is undefined.
    fn values(&self, terms: &[Term], variables: &[Value], is_tested: bool) -> Evaluated<Option<Vec<Value>>> {
        let mut values = Vec::with_capacity(terms.len());
        for term in terms {
            values.push(self.value(term, variables, is_tested)?);
        }
        Ok((!values.iter().any(is_undefined)).then_some(values))
    }

    /// What a loop goes through, in OPA's order: the values or, if it uses the keys, each `[key, value]`.
    fn items(&self, collection: &Value, has_key: bool) -> Evaluated {
        let Some(turns) = length(collection) else { return Ok(Value::Undefined) };
        self.budget.spend(turns)?;
        if !has_key && is_in_opas_order(collection) {
            return Ok(collection.clone());
        }
        self.budget.spend(turns)?;
        let mut items = Vec::new();
        for (key, value) in members(collection).unwrap_or_default() {
            items.push(if has_key { vec![key, value.clone()].into() } else { value.clone() });
        }
        Ok(items.into())
    }

    /// Says whether the row is certain.
    fn add_row(&self, values: Vec<Value>) -> Evaluated<bool> {
        self.budget.build((values.len() + 3) * ITEM_BYTES)?;
        let mut frames = self.frames.borrow_mut();
        let Some(frame) = frames.last_mut() else { return Ok(false) };
        let gaps = frame.slots.concat();
        self.budget.spend(gaps.len())?;
        let is_certain = gaps.is_empty();
        frame.rows.push(Row { values, gaps });
        Ok(is_certain)
    }

    fn fill(&self, slot: usize, gaps: Vec<Gap>) {
        if let Some(frame) = self.frames.borrow_mut().last_mut() {
            if frame.slots.len() <= slot {
                frame.slots.resize(slot + 1, Vec::new());
            }
            frame.slots[slot] = gaps;
        }
    }
}
