//! What is remembered about the calls to one action: failures, repeats and its breaker.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use belay_ir::{Action, FactRef, Name, Value};

use crate::breaker::Breaker;
use crate::log::CallId;
use crate::state::facts::Seen;

/// How many refused choices of one action a later choice is compared with after a correction.
const MOST_REFUSED: usize = 32;

#[derive(Clone)]
pub(crate) struct Failure {
    pub(crate) reason: String,
    pub(crate) behind: Seen,
    pub(crate) lasts: Lasts,
    pub(crate) call: Option<CallId>,
    /// The run's counts of writes and of turns when it failed.
    pub(crate) writes: u32,
    pub(crate) turn: u32,
}

/// What reopens a failed path, beside a change to the facts behind it.
#[derive(Clone, PartialEq)]
pub(crate) enum Lasts {
    /// A write that succeeds, or a person's word.
    UntilWrite,
    /// Those, another revision, or any change of facts if the policies read facts.
    Denial { revision: Name, clock: u64 },
    /// Only a person's word.
    UntilPerson,
    /// Nothing else: it was backed out of, and undoing its writes must not bring it back.
    Retracted,
}

/// One action with one set of arguments.
#[derive(Default)]
pub(crate) struct Path {
    pub(crate) failures: Vec<Failure>,
    /// The last call that took effect.
    pub(crate) done: Option<CallId>,
}

#[derive(Default)]
pub(crate) struct Tried {
    pub(crate) paths: BTreeMap<String, Path>,
    /// The keys of those that have ever failed, so that finding them does not grow with the run.
    failed: BTreeSet<String>,
    /// The writes that stand, by [`write_identity`].
    pub(crate) made: BTreeMap<String, CallId>,
    /// By [`key_text`], the calls that ended for certain. While one may have got through, its key is used again.
    settled: BTreeMap<String, u32>,
    /// The latest calls that a condition or a policy refused.
    pub(crate) refused: VecDeque<CallId>,
    pub(crate) successes: u32,
    /// Blocks the action whatever its arguments.
    pub(crate) barred: Option<Failure>,
    pub(crate) breaker: Breaker,
}

impl Failure {
    pub(crate) fn facts(&self) -> impl Iterator<Item = &FactRef> {
        self.behind.iter().map(|(fact, _)| fact)
    }
}

impl Tried {
    pub(crate) fn path(&mut self, args: &Value) -> &mut Path {
        self.paths.entry(args.to_string()).or_default()
    }

    /// A path that is about to be given a failure.
    pub(crate) fn failing(&mut self, args: &Value) -> &mut Path {
        self.failed.insert(args.to_string());
        self.path(args)
    }

    pub(crate) fn failures(&self) -> impl Iterator<Item = &Failure> {
        let paths = self.failed.iter().filter_map(|args| self.paths.get(args));
        paths.flat_map(|path| &path.failures).chain(&self.barred)
    }

    pub(crate) fn times_settled(&self, args: &Value) -> u32 {
        self.settled.get(&key_text(args)).copied().unwrap_or(0)
    }

    pub(crate) fn note_settled(&mut self, args: &Value) {
        *self.settled.entry(key_text(args)).or_default() += 1;
    }

    pub(crate) fn note_refused(&mut self, call: CallId) {
        self.refused.push_front(call);
        self.refused.truncate(MOST_REFUSED);
    }
}

/// The arguments as an idempotency key is made from them. A stored run's keys depend on this, so it never changes.
/// It rounds long numbers, and the count of settled calls keeps two writes apart that round alike.
pub(crate) fn key_text(args: &Value) -> String {
    args.to_json().to_string()
}

/// Equal for two calls that make the same write: prose, case and spacing do not count.
pub(crate) fn write_identity(action: &Action, args: &Value) -> String {
    let counted = action.params.iter().filter(|param| !param.prose);
    let field = |name: &Name| Some((name.clone(), plain(args.get(name).filter(|value| **value != Value::Null)?)));
    counted.filter_map(|param| field(&param.field.name)).collect::<Value>().to_string()
}

pub(crate) fn plain(value: &Value) -> Value {
    let is_spacing = |c: char| c.is_whitespace() || matches!(c, '\u{200b}'..='\u{200d}' | '\u{2060}' | '\u{feff}');
    match value {
        // Through upper case, so that "ß" and "SS" come out alike.
        Value::String(text) => text.replace(is_spacing, "").to_uppercase().to_lowercase().as_str().into(),
        Value::List(items) => Value::List(items.iter().map(plain).collect()),
        Value::Map(fields) => fields.iter().map(|(name, item)| (name.clone(), plain(item))).collect(),
        other => other.clone(),
    }
}
