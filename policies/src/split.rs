//! Leaves out the rules that are guarded by another action's name.
//!
//! regorus does not index rules, so without this every decision would pay for all of them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use crate::guards::Label;
use crate::slice::{Entry, Kind, Slice, new_engine};
use crate::tree::{Module, RuleInfo};
use crate::{Stage, fired};

/// The rules of one set of files. Each slice is built at first use.
pub(crate) struct RuleSet {
    pub(crate) modules: Vec<Module>,
    pub(crate) data: regorus::Value,
    pub(crate) stages: BTreeSet<Stage>,
    /// The top-level parts of the input that any rule reads. `None` when that cannot be told.
    pub(crate) reads: Option<BTreeSet<String>>,
    /// As it was loaded. Unlike the others, it does not say which rule gave a finding.
    pub(crate) whole: Slice,
    /// For each action that a guard names, the rules that can apply to it.
    pub(crate) guarded: BTreeMap<String, OnceLock<Slice>>,
    pub(crate) unguarded: OnceLock<Slice>,
    pub(crate) unsplit: OnceLock<Slice>,
}

/// The actions that the guards name. Empty when `with` could change the action under a guard.
pub(crate) fn guarded_actions(modules: &[Module]) -> BTreeSet<String> {
    if modules.iter().any(|module| module.uses_with) {
        return BTreeSet::new();
    }
    modules.iter().flat_map(|module| &module.rules).filter_map(|rule| rule.guard.clone()).flatten().collect()
}

impl RuleSet {
    pub(crate) fn slice(&self, action: Option<&str>) -> &Slice {
        match action.and_then(|name| self.guarded.get_key_value(name)) {
            Some((name, slice)) => {
                slice.get_or_init(|| self.only(|rule| rule.guard.as_ref().is_none_or(|names| names.contains(name))))
            }
            None if self.guarded.is_empty() => self.unsplit(),
            None => self.unguarded.get_or_init(|| self.only(|rule| rule.guard.is_none())),
        }
    }

    pub(crate) fn unsplit(&self) -> &Slice {
        self.unsplit.get_or_init(|| self.only(|_| true))
    }

    /// With another text for some rules, for a test.
    pub(crate) fn rewritten<'a>(
        &'a self,
        rewrite: &dyn Fn(&Module, &RuleInfo) -> Option<&'a str>,
    ) -> anyhow::Result<Slice> {
        let mut engine = new_engine();
        for module in &self.modules {
            let text = module
                .text_with(|rule| Some(rewrite(module, rule).map_or_else(|| fired::noting(module, rule), Into::into)));
            engine.add_policy(module.path.clone(), text)?;
        }
        Slice::prepare(engine, &self.data, BTreeSet::new())
    }

    /// A slice only saves time and names lines, so one that does not build gives way to the whole.
    fn only(&self, applies: impl Fn(&RuleInfo) -> bool) -> Slice {
        self.build(applies).unwrap_or_else(|_| self.whole.clone())
    }

    fn build(&self, applies: impl Fn(&RuleInfo) -> bool) -> anyhow::Result<Slice> {
        let (mut engine, mut labels) = (new_engine(), BTreeMap::new());
        for module in &self.modules {
            let mut defined = BTreeSet::new();
            let text = module.text_with(|rule| {
                // An `allow` that no rule defines for this action still has to be found true.
                if let Some(entry) = Entry::of(module, rule).filter(|entry| applies(rule) || entry.kind == Kind::Allow)
                {
                    let own = Label::of(&rule.syntax).filter(|_| entry.kind != Kind::Allow && rule.head.len() == 1);
                    match (labels.entry(entry).or_insert(Some(Vec::new())), own) {
                        (Some(all), Some(own)) => all.push(own),
                        (all, _) => *all = None,
                    }
                }
                // One rule of each name stays, for the rules that refer to it.
                (defined.insert(&rule.head) || applies(rule)).then(|| fired::noting(module, rule))
            });
            engine.add_policy(module.path.clone(), text)?;
        }
        let mut slice = Slice::prepare(engine, &self.data, labels.keys().cloned().collect())?;
        slice.labels = labels;
        Ok(slice)
    }

    /// All that an `offer` verdict on this action can depend on, and maybe more.
    pub(crate) fn offer_reads(&self, action: &str) -> BTreeSet<&[String]> {
        let applies =
            |rule: &RuleInfo| self.guarded.is_empty() || rule.guard.as_ref().is_none_or(|names| names.contains(action));
        let is_elsewhere =
            |module: &&Module| matches!(&module.package[..], [root, stage, ..] if root == "belay" && stage != "offer");
        let own =
            || self.modules.iter().filter(|module| !is_elsewhere(module)).flat_map(|module| module.reads_of(applies));
        let reaches_others = own().any(|reads| reads.stages);
        let others = self
            .modules
            .iter()
            .filter(|module| reaches_others && is_elsewhere(module))
            .flat_map(|module| module.reads_of(applies));
        own().chain(others).flat_map(|reads| &reads.input).map(Vec::as_slice).collect()
    }
}
