//! Which rule gave a finding. Each `deny`, `ask` and `warn` passes its entry through a function that notes its line.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use belay_ir::Name;
use regorus::Value;

use crate::heads;
use crate::slice::Entry;
use crate::tree::{Module, RuleInfo};

pub(crate) const FIRED: &str = "__belay_fired";

thread_local! {
    static PLACES: RefCell<BTreeMap<Value, Name>> = const { RefCell::new(BTreeMap::new()) };
    static EVER: RefCell<BTreeSet<Name>> = const { RefCell::new(BTreeSet::new()) };
}

pub(crate) fn place(module: &Module, rule: &RuleInfo) -> String {
    format!("{}:{}", module.path, rule.line)
}

/// The rule as it is evaluated.
pub(crate) fn noting<'a>(module: &'a Module, rule: &'a RuleInfo) -> Cow<'a, str> {
    let text = module.evaluated(rule);
    let Some(entry) = Entry::of(module, rule).and_then(|_| heads::entry(text)) else { return text.into() };
    let (before, after, place) = (&text[..entry.start], &text[entry.end..], serde_json::json!(place(module, rule)));
    format!("{before} {FIRED}({place}, ({})){after}", &text[entry]).into()
}

pub(crate) fn fired(args: Vec<Value>) -> anyhow::Result<Value> {
    let [Value::String(place), entry] = args.as_slice() else { anyhow::bail!("it takes a place and an entry") };
    PLACES.with_borrow_mut(|places| places.entry(entry.clone()).or_insert_with(|| place.clone()).len());
    EVER.with_borrow_mut(|ever| ever.insert(place.clone()));
    Ok(entry.clone())
}

/// Where each entry came from, since this was last asked on this thread.
pub(crate) fn take_places() -> BTreeMap<Value, Name> {
    PLACES.take()
}

/// The rules that have fired on this thread since it last asked, each as `path:line`.
pub fn take_fired() -> BTreeSet<String> {
    EVER.take().iter().map(Name::to_string).collect()
}
