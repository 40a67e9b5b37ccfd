//! Leaves out the rules that are guarded by another action's name.
//!
//! regorus does not index rules, so without this every decision would pay for all of them.

use std::collections::BTreeSet;

use crate::slice::{Entry, Kind, Slice, new_engine};
use crate::tree::Module;

/// The actions that the guards name. Empty when `with` could change the action under a guard.
pub(crate) fn guarded_actions(modules: &[Module]) -> BTreeSet<String> {
    if modules.iter().any(|module| module.uses_with) {
        return BTreeSet::new();
    }
    modules.iter().flat_map(|module| &module.rules).filter_map(|rule| rule.guard.clone()).flatten().collect()
}

/// The rules that can apply to `action` or, given none, to an action that no guard names.
pub(crate) fn slice_for(modules: &[Module], data: &regorus::Value, action: Option<&str>) -> anyhow::Result<Slice> {
    let mut engine = new_engine();
    let mut entries = BTreeSet::new();
    for module in modules {
        let mut defined = BTreeSet::new();
        let text = module.text_with(|rule| {
            let applies = rule.guard.as_ref().is_none_or(|names| action.is_some_and(|action| names.contains(action)));
            // An `allow` that no rule defines for this action still has to be found true.
            entries.extend(Entry::of(module, rule).filter(|entry| applies || entry.kind == Kind::Allow));
            // One rule of each name stays, for the rules that refer to it.
            defined.insert(&rule.head) || applies
        });
        engine.add_policy(module.path.clone(), text)?;
    }
    Slice::prepare(engine, data, entries)
}
