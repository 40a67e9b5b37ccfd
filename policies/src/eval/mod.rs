//! Evaluates rewritten rules.
//!
//! regorus runs the variables and loops of each [`body`], and every operation is done here: a built-in function, a
//! reference, another rule. So the budget sees all the work, and rules may use each other to any sensible depth.
//!
//! A rule is first evaluated as OPA would. If it met something absent and did not fire, it is evaluated once more *in
//! doubt*, where what is absent is an [`unknown`] value, to see whether it fell silent for that reason alone.

mod body;
mod constants;
mod documents;
mod doubt;
mod messages;
mod partial;
mod references;
mod sites;
mod unknown;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

pub(crate) use body::{Evaluators, Row};
pub(crate) use constants::Constants;
pub use documents::take_fired;
pub(crate) use messages::Doubted;
pub(crate) use references::address;
use regorus::Value;
pub(crate) use unknown::Gap;

use crate::budget::Budget;
use crate::doc::{Doc, FactTypes};
use crate::error::{EvalError, Failure};
use crate::load::RuleSet;
use crate::rewrite::NodeId;
use crate::rewrite::form::{Body, Call, Callee, Collection, Op, Replacement};
use crate::value::{field, is_undefined, members, upsert};

pub(crate) const MAX_CALL_DEPTH: usize = 1000;

type Evaluated<T = Value> = Result<T, EvalError>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mode {
    AsOpa,
    InDoubt,
}

/// The state of one decision.
pub(crate) struct Session {
    rules: Arc<RuleSet>,
    fact_types: Option<FactTypes>,
    /// For where `with` gives an input that has no time.
    now_ns: Value,
    budget: Budget,
    world: RefCell<Rc<World>>,
    mode: Cell<Mode>,
    /// Rules that are guarded by another action are left out, and [`Constants`] are not evaluated again. Tests turn this
    /// off, to hold it to the plain evaluation.
    pub(crate) takes_shortcuts: Cell<bool>,
    /// Something was absent, in a place where that may have silenced a rule.
    missed: Cell<bool>,
    /// One for each body that is running, the innermost last.
    frames: RefCell<Vec<body::Frame>>,
    /// Why the innermost body failed. regorus would hand the error back only as text.
    error: RefCell<Option<EvalError>>,
    unknowns: RefCell<Vec<Rc<unknown::Unknown>>>,
    origins: RefCell<references::Origins>,
}

/// What rules see. `with` makes another.
struct World {
    input: Value,
    /// Parts of `data` that are replaced, the latest last.
    data: Vec<(Vec<Value>, Value)>,
    functions: Vec<(Callee, Stand)>,
    /// Each document that has been evaluated, and whether it missed something.
    cache: RefCell<BTreeMap<(NodeId, Mode), (Value, bool)>>,
}

/// What stands in for a function.
#[derive(Clone)]
enum Stand {
    Function(Callee),
    Value(Value),
}

thread_local! {
    /// An extension is fixed when regorus's engine is built, so each decision reaches it here.
    static CURRENT: RefCell<Option<Rc<Session>>> = const { RefCell::new(None) };
}

impl Session {
    /// Everything that `work` evaluates shares one budget.
    pub(crate) fn enter<T>(rules: &Arc<RuleSet>, input: &Doc, work: impl FnOnce(&Self) -> T) -> T {
        Self::enter_at(rules, input, field(&input.value, "now_ns").clone(), work)
    }

    pub(crate) fn enter_at<T>(rules: &Arc<RuleSet>, input: &Doc, now_ns: Value, work: impl FnOnce(&Self) -> T) -> T {
        let world =
            World { input: input.value.clone(), data: Vec::new(), functions: Vec::new(), cache: RefCell::default() };
        let session = Rc::new(Self {
            rules: rules.clone(),
            fact_types: input.fact_types.clone(),
            now_ns,
            budget: Budget::default(),
            world: Rc::new(world).into(),
            mode: Mode::AsOpa.into(),
            takes_shortcuts: true.into(),
            missed: false.into(),
            frames: RefCell::default(),
            error: RefCell::default(),
            unknowns: RefCell::default(),
            origins: RefCell::default(),
        });
        CURRENT.set(Some(session.clone()));
        let result = work(&session);
        CURRENT.set(None);
        result
    }

    /// Also says whether the work missed something.
    pub(crate) fn watching<T>(&self, work: impl FnOnce() -> T) -> (T, bool) {
        let missed_before = self.missed.replace(false);
        let result = work();
        let missed = self.missed.get();
        self.missed.set(missed || missed_before);
        (result, missed)
    }

    fn is_in_doubt(&self) -> bool {
        self.mode.get() == Mode::InDoubt
    }

    /// They hold unless `with` has replaced some data or a function.
    fn constants(&self) -> Option<&Constants> {
        let world = self.world.borrow();
        self.rules
            .constants
            .get()
            .filter(|_| self.takes_shortcuts.get() && world.data.is_empty() && world.functions.is_empty())
    }

    fn world(&self) -> Rc<World> {
        self.world.borrow().clone()
    }

    fn in_world<T>(&self, world: World, work: impl FnOnce() -> T) -> T {
        let outer = self.world.replace(world.into());
        let result = work();
        self.world.replace(outer);
        result
    }

    fn call(&self, call: &Call, arguments: &[Value], is_tested: bool) -> Evaluated {
        let result = match &call.op {
            Op::Read(read) => self.read(read, arguments),
            Op::Keys => self.keys(arguments),
            Op::Apply { callee, from_action } => self.apply(*callee, arguments, from_action),
            Op::Literal(collection) => self.literal(*collection, arguments),
            Op::Comprehension(collection, body) => self.comprehension(*collection, body, arguments),
            Op::Every(body) => self.every(body, arguments),
            Op::With(replacements, body) => self.with(replacements, body, arguments),
        };
        match result {
            // OPA never gets this far, so in doubt an error is only an expression that does not hold.
            Err(error) if self.is_in_doubt() && !error.failure.is_fatal() => Ok(self.undefined(call)),
            Err(error) => Err(error.or_at(&call.at)),
            Ok(Value::Undefined) if self.is_in_doubt() => Ok(self.undefined(call)),
            Ok(value) => {
                if is_undefined(&value) && !is_tested {
                    self.missed.set(true);
                }
                Ok(value)
            }
        }
    }

    fn apply(&self, callee: Callee, arguments: &[Value], from_action: &[bool]) -> Evaluated {
        let world = self.world();
        match (world.functions.iter().rev().find(|(replaced, _)| *replaced == callee), callee) {
            (Some((_, Stand::Value(value))), _) => Ok(value.clone()),
            // The stand-in may call the function that it replaces.
            (Some((_, Stand::Function(other))), _) => self
                .in_world(World { functions: Vec::new(), ..world.fresh() }, || {
                    self.apply(*other, arguments, from_action)
                }),
            (None, Callee::Function(node)) => Ok(self.resting_on(self.only_value(node, arguments)?, arguments)),
            (None, Callee::Builtin(builtin)) if builtin.name == "time.now_ns" => {
                let now = Some(&world.input["now_ns"]).filter(|now| !is_undefined(now));
                Ok(builtin.call(&[now.unwrap_or(&self.now_ns).clone()], &self.budget)?)
            }
            (None, Callee::Builtin(builtin)) if self.any_unknown(arguments) => {
                self.apply_to_unknowns(builtin, arguments, from_action)
            }
            (None, Callee::Builtin(builtin)) => Ok(builtin.call(arguments, &self.budget)?),
        }
    }

    fn literal(&self, collection: Collection, items: &[Value]) -> Evaluated {
        let value = collection.of(items.to_vec());
        self.budget.spend(items.len() / 2)?;
        self.budget.measure(&value)?;
        Ok(if self.any_unknown(items) { self.draft(value, items) } else { value })
    }

    fn comprehension(&self, collection: Collection, body: &Body, captured: &[Value]) -> Evaluated {
        let value = self.collect(collection, self.run(body, captured)?)?;
        Ok(self.resting_on(value, captured))
    }

    fn collect(&self, collection: Collection, rows: Vec<Row>) -> Evaluated {
        let (sure, doubtful) = self.sort_rows(rows);
        let value = match collection {
            Collection::Object => {
                let mut fields = BTreeMap::new();
                for field in sure.concat().chunks_exact(2) {
                    if fields.insert(field[0].clone(), field[1].clone()).is_some_and(|earlier| earlier != field[1]) {
                        return Err(Failure::Conflict("a key of the comprehension".into()).into());
                    }
                }
                fields.into()
            }
            _ => collection.of(sure.concat()),
        };
        self.budget.measure(&value)?;
        Ok(self.with_doubtful_rows(value, doubtful))
    }

    fn every(&self, body: &Body, arguments: &[Value]) -> Evaluated {
        let Some((domain, captured)) = arguments.split_first() else { return Ok(Value::Undefined) };
        if self.unknown(domain).is_some() {
            return Ok(self.computed_from(arguments));
        }
        let Some(items) = members(domain) else { return Ok(Value::Undefined) };
        self.budget.spend(items.len())?;
        let mut gaps = Vec::new();
        for (key, item) in items {
            self.note_origin_of_item(domain, &key, item);
            let rows = self.run(body, &[&[key, item.clone()], captured].concat())?;
            if rows.is_empty() {
                return Ok(false.into());
            }
            if rows.iter().all(|row| !row.gaps.is_empty()) {
                gaps.extend(rows.into_iter().flat_map(|row| row.gaps));
            }
        }
        Ok(if gaps.is_empty() { self.resting_on(true.into(), captured) } else { self.undecided(gaps) })
    }

    fn with(&self, replacements: &[Replacement], body: &Body, arguments: &[Value]) -> Evaluated {
        let (values, params) = arguments.split_at(replacements.len());
        if self.any_unknown(values) {
            return Ok(self.computed_from(values));
        }
        let mut world = self.world().fresh();
        for (replacement, value) in replacements.iter().zip(values.iter().cloned()) {
            match replacement {
                Replacement::Input(path) => upsert(&mut world.input, path, value),
                Replacement::Data(path) => world.data.push((path.clone(), value)),
                Replacement::Function(replaced, by) => {
                    world.functions.push((*replaced, by.map_or(Stand::Value(value), Stand::Function)));
                }
            }
        }
        let mut rows = self.in_world(world, || self.run(body, params))?;
        for row in &mut rows {
            row.values = vec![std::mem::take(&mut row.values).into()];
        }
        self.collect(Collection::Array, rows)
    }
}

impl World {
    /// A copy in which nothing has been evaluated.
    fn fresh(&self) -> Self {
        Self {
            input: self.input.clone(),
            data: self.data.clone(),
            functions: self.functions.clone(),
            cache: RefCell::default(),
        }
    }
}

/// The strings in a set that needs no input. There are none if the package has no such rule.
pub(crate) fn strings(rules: &Arc<RuleSet>, package: &[String], name: &str) -> Result<Vec<String>, EvalError> {
    let path: Vec<Value> = package.iter().map(String::as_str).chain([name]).map(Value::from).collect();
    let Some(node) = rules.documents.find(&path) else { return Ok(Vec::new()) };
    let set = Session::enter(rules, &Doc::nothing(), |session| session.document(node))?;
    Ok(crate::value::members(&set)
        .unwrap_or_default()
        .into_iter()
        .filter_map(|(_, item)| Some(crate::value::text(item)?.to_owned()))
        .collect())
}
