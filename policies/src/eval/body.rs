//! Has regorus run one body, and answers its calls.

use std::num::{NonZeroU32, NonZeroUsize};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use regorus::{Engine, PolicyLengthConfig, Value};

use super::print::{RULE, Role, Site, print};
use super::{CURRENT, Evaluated, Gap, MAX_CALL_DEPTH, Mode, Session};
use crate::budget::ITEM_BYTES;
use crate::error::Failure;
use crate::rewrite::form::Body;
use crate::value::{is_in_opas_order, length, members};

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

/// The engines for one body. Each is built at first use, so a rule that is never asked costs little.
#[derive(Default)]
pub(crate) struct Evaluators {
    as_opa: Pool,
    in_doubt: Pool,
}

#[derive(Default)]
struct Pool {
    original: OnceLock<Result<Box<Engine>, Failure>>,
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

    fn take(&self, body: &Body, mode: Mode) -> Result<Engine, Failure> {
        if let Some(engine) = self.idle().pop() {
            return Ok(engine);
        }
        let original = self.original.get_or_init(|| build(body, mode).map_err(|error| evaluator_error(&error)));
        original.as_deref().cloned().map_err(Failure::clone)
    }
}

fn build(body: &Body, mode: Mode) -> anyhow::Result<Box<Engine>> {
    let (text, sites) = print(body, mode);
    let mut engine = Box::new(Engine::new());
    let unlimited = NonZeroUsize::MAX;
    engine.set_policy_length_config(PolicyLengthConfig {
        max_col: NonZeroU32::MAX,
        max_file_bytes: unlimited,
        max_lines: unlimited,
    });
    engine.add_policy(String::new(), text)?;
    for (number, site) in sites.into_iter().enumerate() {
        let site = Arc::new(site);
        engine.add_extension(format!("f{number}"), site.arity, Box::new(move |passed| answer(&site, passed)))?;
    }
    Ok(engine)
}

fn answer(site: &Site, passed: Vec<Value>) -> anyhow::Result<Value> {
    let Some(session) = CURRENT.with_borrow(Clone::clone) else { anyhow::bail!("no decision is being made") };
    session.at_site(site, &site.arguments(passed)).map_err(|error| {
        session.error.replace(Some(error));
        anyhow::anyhow!("the operation failed")
    })
}

impl Site {
    fn arguments(&self, mut passed: Vec<Value>) -> Vec<Value> {
        if self.is_packed
            && let Some(Value::Array(items)) = passed.first()
        {
            passed = items.to_vec();
        }
        let mut passed = passed.into_iter();
        self.constants.iter().filter_map(|constant| constant.clone().or_else(|| passed.next())).collect()
    }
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
        let pool = if self.is_in_doubt() { &body.evaluators.in_doubt } else { &body.evaluators.as_opa };
        self.frames.borrow_mut().push(Frame::default());
        let outcome = stacker::maybe_grow(STACK_FOR_A_BODY, 16 * STACK_FOR_A_BODY, || self.run_on(pool, body, params));
        let frame = self.frames.borrow_mut().pop().unwrap_or_default();
        outcome.map(|()| frame.rows)
    }

    fn run_on(&self, pool: &Pool, body: &Body, params: &[Value]) -> Evaluated<()> {
        let mut engine = pool.take(body, self.mode.get())?;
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

    fn at_site(&self, site: &Site, arguments: &[Value]) -> Evaluated {
        self.budget.spend(1)?;
        let first = arguments.first().unwrap_or(&Value::Undefined);
        match &site.role {
            Role::Constant => Ok(first.clone()),
            Role::Call { call, is_tested } => self.call(call, arguments, *is_tested),
            Role::Items { .. } if self.is_in_doubt() => self.items_in_doubt(first),
            Role::Items { has_key } => self.items(first, *has_key),
            Role::Yield { is_enough } => Ok((self.add_row(arguments)? && *is_enough).into()),
            Role::Holds { slot } => Ok(self.fill(*slot, self.holds(first))),
            Role::Fails { slot, limits } => Ok(self.fill(*slot, self.fails(first, &arguments[1..], limits))),
            Role::IsPresent { slot } => Ok(self.fill(*slot, self.is_present(first))),
            Role::Assigned { has_conditions } => Ok(self.assigned(first, *has_conditions)),
        }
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
    fn add_row(&self, values: &[Value]) -> Evaluated<bool> {
        self.budget.build((values.len() + 3) * ITEM_BYTES)?;
        let mut frames = self.frames.borrow_mut();
        let Some(frame) = frames.last_mut() else { return Ok(false) };
        let gaps = frame.slots.concat();
        self.budget.spend(gaps.len())?;
        let is_certain = gaps.is_empty();
        frame.rows.push(Row { values: values.to_vec(), gaps });
        Ok(is_certain)
    }

    /// `lacked` is `None` if the test fails.
    fn fill(&self, slot: usize, lacked: Option<Vec<Gap>>) -> Value {
        let Some(gaps) = lacked else { return false.into() };
        if let Some(frame) = self.frames.borrow_mut().last_mut() {
            if frame.slots.len() <= slot {
                frame.slots.resize(slot + 1, Vec::new());
            }
            frame.slots[slot] = gaps;
        }
        true.into()
    }
}
