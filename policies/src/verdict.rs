//! What the gate answers.

use std::collections::BTreeSet;
use std::fmt;

use belay_ir::Name;
use regorus::Value as Rego;
use serde::{Deserialize, Serialize};

use crate::error::Failure;
use crate::value::text;

/// One rule that spoke, and what it said.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Finding {
    pub rule: String,
    pub message: String,
    /// For `ask`, who must agree.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub of: Option<Party>,
    /// Who among the approvers, if not any one of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quorum: Option<Box<Quorum>>,
    /// The rule has not fired. It would if these facts were known and had the right values.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lacks: Vec<LackedFact>,
    /// The Rego rule that gave it, as `path:line`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<Name>,
}

/// So many different people, each with this role.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Quorum {
    pub role: Name,
    pub people: usize,
}

impl Default for Quorum {
    fn default() -> Self {
        Self { role: "approver".into(), people: 1 }
    }
}

impl Quorum {
    fn read(entry: &Rego) -> Option<Self> {
        let mut quorum = Self::default();
        if entry["role"] != Rego::Undefined {
            quorum.role = text(&entry["role"]).filter(|role| !role.is_empty())?.into();
        }
        if entry["people"] != Rego::Undefined {
            quorum.people = (1..=9_usize).find(|people| entry["people"] == Rego::from(*people))?;
        }
        Some(quorum)
    }
}

/// A fact that a rule needs, and that is not known or no longer usable.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LackedFact {
    pub name: Name,
    /// For a keyed fact, if the rule has the key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Party {
    User,
    Approver,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Verdict {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub deny: Vec<Finding>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ask: Vec<Finding>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warn: Vec<Finding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ruling {
    Allow,
    Ask,
    Deny,
}

impl Verdict {
    pub(crate) fn error(message: impl Into<String>) -> Self {
        Self { deny: vec![Finding::new(Finding::POLICY_ERROR, message)], ..Self::default() }
    }

    /// Deny beats ask, and ask beats allow.
    pub fn ruling(&self) -> Ruling {
        match (self.deny.is_empty(), self.ask.is_empty()) {
            (false, _) => Ruling::Deny,
            (true, false) => Ruling::Ask,
            (true, true) => Ruling::Allow,
        }
    }

    /// The findings behind the ruling.
    pub fn grounds(&self) -> &[Finding] {
        if self.deny.is_empty() { &self.ask } else { &self.deny }
    }

    /// The rules behind the ruling, sorted and each once.
    pub fn rules(&self) -> BTreeSet<&str> {
        self.grounds().iter().map(|finding| finding.rule.as_str()).collect()
    }

    /// The facts that the rules wait for. If there are any, nothing is denied for another reason, and the verdict may
    /// change once they are known.
    pub fn lacks(&self) -> BTreeSet<&LackedFact> {
        self.deny.iter().flat_map(|finding| &finding.lacks).collect()
    }

    /// Drops each finding that waits for such a fact. A rule must not withhold the very call that would provide it.
    pub fn excuse(&mut self, is_excused: impl Fn(&LackedFact) -> bool) {
        self.deny.retain(|finding| !finding.lacks.iter().any(&is_excused));
    }

    pub fn merge(&mut self, other: Verdict) {
        for (mine, theirs) in [(&mut self.deny, other.deny), (&mut self.ask, other.ask), (&mut self.warn, other.warn)] {
            mine.extend(theirs);
            mine.sort();
            mine.dedup_by(|one, other| one.says_the_same_as(other));
        }
        // No fact is worth getting for a call that is denied anyway.
        if self.deny.iter().any(|finding| finding.lacks.is_empty()) {
            self.deny.retain(|finding| finding.lacks.is_empty());
        }
    }
}

impl FromIterator<Verdict> for Verdict {
    fn from_iter<I: IntoIterator<Item = Verdict>>(verdicts: I) -> Self {
        let mut all = Self::default();
        for verdict in verdicts {
            all.merge(verdict);
        }
        all
    }
}

impl Ruling {
    pub fn name(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Ask => "ask",
            Self::Deny => "deny",
        }
    }
}

impl Finding {
    pub(crate) const POLICY_ERROR: &str = "policy_error";

    pub fn new(rule: impl Into<String>, message: impl Into<String>) -> Self {
        Self { rule: rule.into(), message: message.into(), of: None, quorum: None, lacks: Vec::new(), at: None }
    }

    fn says_the_same_as(&self, other: &Self) -> bool {
        (&self.rule, &self.message, self.of, &self.quorum, &self.lacks)
            == (&other.rule, &other.message, other.of, &other.quorum, &other.lacks)
    }

    /// An entry of a `deny`, `ask` or `warn`. Only for `ask` is there a party.
    pub(crate) fn read(entry: &Rego, asks: bool) -> Result<Self, Failure> {
        let (rule, message) = match (entry, &entry["rule"], &entry["message"]) {
            (Rego::String(_), ..) => (entry, entry),
            (_, only, Rego::Undefined) | (_, Rego::Undefined, only) => (only, only),
            (_, rule, message) => (rule, message),
        };
        let (rule, message) = text(rule).zip(text(message)).ok_or(Failure::NotAnEntry)?;
        let of = match (&entry["of"], text(&entry["of"])) {
            _ if !asks => None,
            (Rego::Undefined, _) | (_, Some("approver")) => Some(Party::Approver),
            (_, Some("user")) => Some(Party::User),
            _ => return Err(Failure::NotAParty),
        };
        let quorum = match (of, Quorum::read(entry)) {
            (None, _) => None,
            (_, Some(quorum)) if quorum == Quorum::default() => None,
            (Some(Party::Approver), Some(quorum)) => Some(quorum.into()),
            _ => return Err(Failure::NotAQuorum),
        };
        Ok(Self { of, quorum, ..Self::new(rule, message) })
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.rule == self.message { f.write_str(&self.rule) } else { write!(f, "{} ({})", self.message, self.rule) }
    }
}
