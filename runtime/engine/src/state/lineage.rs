//! What has come into a run and from whom, and which of a model's choices each fact is made from.
//!
//! The fold only keeps these. They are searched when a call is admitted, and only if something asks.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use belay_ir::{Name, Type, Value};

use crate::log::Origin;

/// Past this many, a value is taken for the model's own.
const MOST_STRANDS: usize = 64;

/// A run shares them with its sub-agents.
#[derive(Clone, Default)]
pub(crate) struct Passages(Arc<Mutex<Heard>>);

#[derive(Default)]
pub(crate) struct Heard {
    pub(crate) all: Vec<Passage>,
    pub(crate) has_untrusted: bool,
    /// The values of calls that a person was asked about, each with how many passages had come in by then. Whoever
    /// answers "No, not to thief@example.net" does not vouch for that address.
    pub(crate) questioned: HashMap<String, usize>,
}

/// A value that came in. One of the origin `Model` is an argument that went out, and may come back.
pub(crate) struct Passage {
    pub(crate) origin: Origin,
    pub(crate) value: Value,
    /// The action that gave it, or the fact that was remembered.
    pub(crate) from: Name,
    /// For a result that code made, what that was from. For another, the arguments that it may repeat.
    pub(crate) lineage: Lineage,
}

/// A value as it is compared. Only ASCII has its case evened out, since other letters can look like those of another
/// address. People leave out the sign of a number such as `#W5061`, while a channel such as `#general` needs it.
pub(crate) fn even(text: &str) -> String {
    let text = text.trim();
    text.strip_prefix('#').filter(|id| id.contains(|c: char| c.is_ascii_digit())).unwrap_or(text).to_ascii_lowercase()
}

impl Heard {
    pub(crate) fn question(&mut self, value: &Value) {
        match value {
            Value::List(items) => items.iter().for_each(|item| self.question(item)),
            Value::Map(fields) => {
                for (key, item) in fields.iter() {
                    self.question(&Value::String(key.clone()));
                    self.question(item);
                }
            }
            single => drop(self.questioned.entry(even(&single.to_text())).or_insert(self.all.len())),
        }
    }
}

impl Passages {
    pub(crate) fn open(&self) -> MutexGuard<'_, Heard> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn add(&self, origin: Origin, value: &Value, from: &Name, lineage: Lineage) {
        let mut heard = self.open();
        heard.has_untrusted |= origin == Origin::Untrusted;
        heard.all.push(Passage { origin, value: value.clone(), from: from.clone(), lineage });
    }

    pub(crate) fn add_users(&self, value: &Value) {
        self.add(Origin::User, value, &Name::default(), Lineage::default());
    }
}

/// An argument that is not plainly code's.
pub(crate) struct Choice {
    pub(crate) value: Value,
    pub(crate) ty: Type,
    /// What code made it from. `None` if a model wrote it.
    pub(crate) lineage: Option<Lineage>,
    /// How many passages had come in before it.
    pub(crate) heard: usize,
    /// How many other choices it is made from, one after another.
    depth: usize,
    /// Caches of what is wrong with it, if anything, and of whether it has text of the model's own.
    pub(crate) taint: OnceLock<Option<Origin>>,
    pub(crate) has_own_text: OnceLock<bool>,
}

impl Choice {
    pub(crate) fn new(value: &Value, ty: &Type, mut lineage: Option<Lineage>, heard: usize) -> Self {
        let strands = lineage.iter().flat_map(|lineage| &lineage.strands);
        let mut depth = strands.map(|strand| strand.choice.depth + 1).max().unwrap_or(0);
        if let Some(lineage) = lineage.as_mut().filter(|_| depth > MOST_STRANDS) {
            (*lineage, depth) = (Lineage::tainted(lineage.taint.or(Some(Origin::Model))), 0);
        }
        let (value, ty) = (value.clone(), ty.clone());
        Self { value, ty, lineage, heard, depth, taint: OnceLock::new(), has_own_text: OnceLock::new() }
    }
}

#[derive(Clone)]
pub(crate) struct Strand {
    pub(crate) choice: Arc<Choice>,
    /// It counts only if this value repeats it.
    pub(crate) echoed_in: Option<Value>,
}

#[derive(Clone, Default)]
pub(crate) struct Lineage {
    /// `Untrusted` or `Model`, if that is certain without a search.
    pub(crate) taint: Option<Origin>,
    pub(crate) strands: Vec<Strand>,
}

impl Lineage {
    pub(crate) fn is_plain(&self) -> bool {
        self.taint.is_none() && self.strands.is_empty()
    }

    pub(crate) fn tainted(origin: Option<Origin>) -> Self {
        Self { taint: origin, strands: Vec::new() }
    }

    pub(crate) fn add_choice(&mut self, choice: &Arc<Choice>, echoed_in: Option<&Value>) {
        let is_known = |strand: &Strand| Arc::ptr_eq(&strand.choice, choice) && strand.echoed_in.as_ref() == echoed_in;
        if self.strands.len() == MOST_STRANDS {
            self.taint.get_or_insert(Origin::Model);
        } else if !self.strands.iter().any(is_known) {
            self.strands.push(Strand { choice: choice.clone(), echoed_in: echoed_in.cloned() });
        }
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.taint = self.taint.max(other.taint);
        for strand in &other.strands {
            self.add_choice(&strand.choice, strand.echoed_in.as_ref());
        }
    }
}
