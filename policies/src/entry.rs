//! The rules that the gate reads.

use crate::Stage;
use crate::tree::{Module, RuleInfo};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Deny,
    Ask,
    Warn,
    Allow,
}

/// A document that the gate reads, such as `data.belay.call.payments.deny`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Entry {
    pub(crate) stage: Stage,
    pub(crate) kind: Kind,
    /// Under `data`.
    pub(crate) path: Vec<String>,
}

impl Entry {
    /// The entry that a rule adds to, if any.
    pub(crate) fn of(module: &Module, rule: &RuleInfo) -> Option<Self> {
        let kinds = [("deny", Kind::Deny), ("ask", Kind::Ask), ("warn", Kind::Warn), ("allow", Kind::Allow)];
        let kind_of = |name: &String| kinds.iter().find(|(known, _)| known == name).map(|(_, kind)| *kind);
        let (at, kind) = rule.head.iter().enumerate().find_map(|(at, name)| Some((at, kind_of(name)?)))?;
        let path = [&module.package[..], &rule.head[..=at]].concat();
        let [root, stage, ..] = path.as_slice() else { return None };
        let stage = Stage::ALL.into_iter().find(|known| root == "belay" && known.name() == stage)?;
        Some(Self { stage, kind, path })
    }

    pub(crate) fn gives_findings(&self) -> bool {
        self.kind != Kind::Allow
    }
}
