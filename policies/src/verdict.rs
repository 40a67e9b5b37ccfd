//! What the gate answers.

use std::collections::BTreeMap;
use std::fmt;

use belay_ir::Name;
use regorus::Value as Rego;
use serde::{Deserialize, Serialize};

/// One rule that spoke, and what it said.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Finding {
    pub rule: String,
    pub message: String,
    /// For `ask`, who must agree.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub of: Option<Party>,
    /// The Rego rule that gave it, as `path:line`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<Name>,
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
    pub fn rules(&self) -> std::collections::BTreeSet<&str> {
        self.grounds().iter().map(|finding| finding.rule.as_str()).collect()
    }

    pub fn merge(&mut self, other: Verdict) {
        for (mine, theirs) in [(&mut self.deny, other.deny), (&mut self.ask, other.ask), (&mut self.warn, other.warn)] {
            mine.extend(theirs);
            mine.sort();
            mine.dedup_by(|one, other| (&one.rule, &one.message, one.of) == (&other.rule, &other.message, other.of));
        }
    }
}

impl FromIterator<Verdict> for Verdict {
    fn from_iter<I: IntoIterator<Item = Verdict>>(verdicts: I) -> Self {
        let mut all = Self::default();
        verdicts.into_iter().for_each(|verdict| all.merge(verdict));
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
        Self { rule: rule.into(), message: message.into(), of: None, at: None }
    }

    /// The entries of a `deny`, `ask` or `warn`. Only for `ask` is there a party.
    pub(crate) fn read_all(value: &Rego, places: &BTreeMap<Rego, Name>, asks: bool) -> Result<Vec<Self>, String> {
        let read = |entry| Ok(Self { at: places.get(entry).cloned(), ..Self::read(entry, asks)? });
        match value {
            Rego::Undefined => Ok(Vec::new()),
            Rego::Set(entries) => entries.iter().map(read).collect(),
            Rego::Array(entries) => entries.iter().map(read).collect(),
            _ => Err("it must be a set; write its rules as `NAME contains ENTRY if { … }`".into()),
        }
    }

    fn read(entry: &Rego, asks: bool) -> Result<Self, String> {
        // `as_string` would build an error, and a backtrace with it.
        let text = |value: &Rego| if let Rego::String(text) = value { Some(text.to_string()) } else { None };
        let shape = || "each entry must be a string, or an object with a string `rule` and `message`".to_owned();
        let (rule, message) = match (text(entry), &entry["rule"], &entry["message"]) {
            (Some(plain), _, _) => (plain.clone(), plain),
            (None, only, Rego::Undefined) | (None, Rego::Undefined, only) => {
                text(only).map(|t| (t.clone(), t)).ok_or_else(shape)?
            }
            (None, rule, message) => text(rule).zip(text(message)).ok_or_else(shape)?,
        };
        let of = match (&entry["of"], text(&entry["of"]).as_deref()) {
            _ if !asks => None,
            (Rego::Undefined, _) | (_, Some("approver")) => Some(Party::Approver),
            (_, Some("user")) => Some(Party::User),
            _ => return Err("`of` must be \"user\" or \"approver\"".into()),
        };
        Ok(Self { rule, message, of, at: None })
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.rule == self.message { f.write_str(&self.rule) } else { write!(f, "{} ({})", self.message, self.rule) }
    }
}
