//! What one decision may spend. Work is counted, not timed, so a busy machine changes no verdict.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::sync::Arc;

use regorus::Value;

use crate::error::Failure;

/// A step is one operation, or one turn of a loop.
pub(crate) const MAX_STEPS: usize = 2_000_000;
pub(crate) const MAX_VALUE_BYTES: usize = 32 << 20;
/// Building this many bytes is a step, so the limit on steps bounds all that a decision allocates.
const BUILT_BYTES_IN_A_STEP: usize = 64;
const READ_BYTES_IN_A_STEP: usize = 512;
/// What an item of a collection takes besides its own content.
pub(crate) const ITEM_BYTES: usize = 32;
/// Twice as deep as data may be, since a rule may wrap what it reads.
const MAX_VALUE_DEPTH: usize = 2 * crate::value::MAX_DEPTH;

#[derive(Default)]
pub(crate) struct Budget {
    steps: Cell<usize>,
    patterns: RefCell<BTreeSet<Arc<str>>>,
}

impl Budget {
    pub(crate) fn spend(&self, steps: usize) -> Result<(), Failure> {
        self.steps.set(self.steps.get().saturating_add(steps));
        if self.steps.get() > MAX_STEPS { Err(Failure::Work) } else { Ok(()) }
    }

    pub(crate) fn read(&self, bytes: usize) -> Result<(), Failure> {
        self.spend(bytes / READ_BYTES_IN_A_STEP)
    }

    /// Asked before a value of this size is made.
    pub(crate) fn build(&self, bytes: usize) -> Result<(), Failure> {
        self.grow(0, bytes)
    }

    /// Asked before more is added to a value that is being made.
    pub(crate) fn grow(&self, so_far: usize, more: usize) -> Result<(), Failure> {
        if so_far.saturating_add(more) > MAX_VALUE_BYTES {
            return Err(Failure::Memory);
        }
        self.spend((so_far % BUILT_BYTES_IN_A_STEP + more) / BUILT_BYTES_IN_A_STEP)
    }

    pub(crate) fn is_first_use(&self, pattern: &Arc<str>) -> bool {
        self.patterns.borrow_mut().insert(pattern.clone())
    }

    /// Goes through a value, and gives the bytes that it would take if none of its parts were shared.
    ///
    /// Every collection that a rule makes is measured. Otherwise `[x, x]`, repeated, would give in a few steps a value
    /// that takes years to compare.
    pub(crate) fn measure(&self, value: &Value) -> Result<usize, Failure> {
        let mut bytes = 0;
        add_size(value, 0, &mut bytes)?;
        self.read(bytes)?;
        Ok(bytes)
    }
}

fn add_size(value: &Value, depth: usize, bytes: &mut usize) -> Result<(), Failure> {
    *bytes += ITEM_BYTES + crate::value::text(value).map_or(0, str::len);
    if *bytes > MAX_VALUE_BYTES || depth > MAX_VALUE_DEPTH {
        return Err(Failure::Memory);
    }
    match value {
        Value::Array(items) => {
            for item in items.iter() {
                add_size(item, depth + 1, bytes)?;
            }
        }
        Value::Set(items) => {
            for item in items.iter() {
                add_size(item, depth + 1, bytes)?;
            }
        }
        Value::Object(fields) => {
            for (key, item) in fields.iter() {
                add_size(key, depth + 1, bytes)?;
                add_size(item, depth + 1, bytes)?;
            }
        }
        _ => {}
    }
    Ok(())
}
