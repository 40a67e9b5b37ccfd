//! What stands for something absent, while a rule is evaluated in doubt.

use std::rc::Rc;

use belay_ir::Name;
use regorus::Value;

use super::{Row, Session};
use crate::LackedFact;
use crate::value::{mark, marked};

/// Something that a rule read and did not find.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Gap {
    /// The reference, as a message may show it.
    pub(crate) name: Name,
    /// The fact that would fill it.
    pub(crate) fact: Option<LackedFact>,
    pub(super) need: Need,
    pub(super) missing: Missing,
}

/// When a rule needs a thing, so that it may not fall silent for lack of it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need {
    /// An argument that was left out, or the first item of an empty list.
    Never,
    /// An optional input or field, when an argument is held against it.
    AgainstArguments,
    /// Data or an attribute of the principal, when it says what is allowed.
    AsLimit,
    /// A fact that is not known, or one of the others once it is used in that way.
    Always,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Missing {
    Value,
    /// A table has no entry for a computed key, as in `data.blocked[id]`.
    Entry,
    /// No definition of a rule or a function holds.
    Rule,
}

#[derive(Clone)]
pub(super) struct Unknown {
    pub(super) gaps: Vec<Gap>,
    pub(super) form: Form,
    /// Whether it is there decides whether the rule holds, even if only the message goes on to use it.
    pub(super) is_condition: bool,
}

#[derive(Clone)]
pub(super) enum Form {
    /// A whole fact. Naming it asks whether it is known, unless it may be false or null when it is.
    Fact {
        may_be_false: bool,
    },
    /// Any other reference that found nothing.
    Absent,
    Computed,
    /// A string with blanks in it, or a collection with unknown items.
    Draft(Value),
    /// A collection that has these members for certain, and may have those.
    Partial {
        certain: Value,
        doubtful: Rc<[Row]>,
    },
}

impl Unknown {
    pub(super) fn computed(mut gaps: Vec<Gap>) -> Self {
        gaps.sort();
        gaps.dedup();
        Self { gaps, form: Form::Computed, is_condition: false }
    }

    /// Its gaps, if the rule needs them all. One that it does not need leaves the value undefined whatever the others are.
    pub(super) fn needed(&self) -> Option<Vec<Gap>> {
        self.gaps.iter().all(|gap| gap.need == Need::Always).then(|| self.gaps.clone())
    }

    /// As it is once it is used in a way that needs gaps of this kind.
    pub(super) fn needing(&self, least: Need) -> Self {
        let mut needing = self.clone();
        for gap in needing.gaps.iter_mut().filter(|gap| gap.need >= least) {
            gap.need = Need::Always;
        }
        needing
    }

    /// One that is computed from all these.
    pub(super) fn joined<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut gaps = Vec::new();
        let mut is_condition = false;
        for part in parts {
            gaps.extend(part.gaps.iter().cloned());
            is_condition |= part.is_condition;
        }
        Self { is_condition, ..Self::computed(gaps) }
    }
}

impl Session {
    /// The value that regorus carries in its place.
    pub(super) fn carry(&self, unknown: Unknown) -> Value {
        // If this is over the budget, the next step says so.
        self.budget.spend(2 + unknown.gaps.len()).ok();
        let mut unknowns = self.unknowns.borrow_mut();
        unknowns.push(unknown.into());
        marked((unknowns.len() - 1).into())
    }

    pub(super) fn unknown(&self, value: &Value) -> Option<Rc<Unknown>> {
        let Value::Number(position) = mark(value)? else { return None };
        self.unknowns.borrow().get(position.as_u64()? as usize).cloned()
    }

    pub(super) fn unknowns_among(&self, values: &[Value]) -> Vec<Rc<Unknown>> {
        values.iter().filter_map(|value| self.unknown(value)).collect()
    }

    pub(super) fn any_unknown(&self, values: &[Value]) -> bool {
        self.is_in_doubt() && values.iter().any(|value| self.unknown(value).is_some())
    }

    pub(super) fn joined(&self, values: &[Value]) -> Unknown {
        Unknown::joined(self.unknowns_among(values).iter().map(|unknown| &**unknown))
    }

    pub(super) fn computed_from(&self, values: &[Value]) -> Value {
        self.carry(self.joined(values))
    }

    /// The value of a rule that may or may not hold.
    pub(super) fn undecided(&self, gaps: Vec<Gap>) -> Value {
        self.carry(Unknown { is_condition: true, ..Unknown::computed(gaps) })
    }
}
