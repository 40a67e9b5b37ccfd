//! Keeps each action's `offer` verdict for as long as nothing that its rules read has changed.

use std::collections::BTreeMap;
use std::sync::Arc;

use regorus::Value;

use crate::load::RuleSet;
use crate::rewrite::Action;
use crate::{Doc, Policies, Stage, Verdict};

/// One run's. Actions are known by their position.
#[derive(Default)]
pub struct Offers {
    sets: Vec<Arc<RuleSet>>,
    verdicts: Vec<Option<Verdict>>,
    /// Each path into the input, with the value that it had and the actions that read it.
    readers: BTreeMap<Vec<Value>, (Value, Vec<usize>)>,
    /// Whether an action is among those yet.
    is_listed: Vec<bool>,
}

fn at<'a>(input: &'a Doc, path: &[Value]) -> &'a Value {
    path.iter().fold(&input.value, crate::value::member)
}

impl Offers {
    /// Drops what no longer holds under these policies and this input, which has no action.
    pub fn review(&mut self, policies: &[&Policies], input: &Doc, actions: usize) {
        let sets = || policies.iter().flat_map(|each| &each.sets);
        if !sets().map(Arc::as_ptr).eq(self.sets.iter().map(Arc::as_ptr)) || self.verdicts.len() != actions {
            *self = Self {
                sets: sets().cloned().collect(),
                verdicts: vec![None; actions],
                readers: BTreeMap::new(),
                is_listed: vec![false; actions],
            };
        }
        for (path, (seen, readers)) in &mut self.readers {
            if at(input, path) != seen {
                *seen = at(input, path).clone();
                readers.iter().for_each(|position| self.verdicts[*position] = None);
            }
        }
    }

    pub fn get(&self, position: usize) -> Option<&Verdict> {
        self.verdicts.get(position)?.as_ref()
    }

    /// `input` is that of the last review.
    pub fn keep(&mut self, position: usize, action: &str, input: &Doc, verdict: &Verdict) {
        if position >= self.verdicts.len() {
            return;
        }
        self.verdicts[position] = Some(verdict.clone());
        if std::mem::replace(&mut self.is_listed[position], true) {
            return;
        }
        let action = Action::named(action);
        for path in self.sets.iter().flat_map(|set| set.paths_read(Stage::Offer, Some(&action))) {
            self.readers.entry(path).or_insert_with_key(|path| (at(input, path).clone(), Vec::new())).1.push(position);
        }
    }
}
