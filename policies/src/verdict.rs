//! What the gate answers.

use std::fmt;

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

    pub fn merge(&mut self, other: Verdict) {
        for (mine, theirs) in [(&mut self.deny, other.deny), (&mut self.ask, other.ask), (&mut self.warn, other.warn)] {
            mine.extend(theirs);
            mine.sort();
            mine.dedup();
        }
    }
}

impl Finding {
    pub const POLICY_ERROR: &str = "policy_error";

    pub fn new(rule: impl Into<String>, message: impl Into<String>) -> Self {
        Self { rule: rule.into(), message: message.into(), of: None }
    }

    /// The entries of a `deny`, `ask` or `warn`. Only for `ask` is there a party.
    pub(crate) fn read_all(value: &Rego, asks: bool) -> Result<Vec<Self>, String> {
        match value {
            Rego::Undefined => Ok(Vec::new()),
            Rego::Set(entries) => entries.iter().map(|entry| Self::read(entry, asks)).collect(),
            Rego::Array(entries) => entries.iter().map(|entry| Self::read(entry, asks)).collect(),
            _ => Err("it must be a set; write its rules as `NAME contains ENTRY if { … }`".into()),
        }
    }

    fn read(entry: &Rego, asks: bool) -> Result<Self, String> {
        let text = |value: &Rego| value.as_string().ok().map(|text| text.to_string());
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
        Ok(Self { rule, message, of })
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.rule == self.message { f.write_str(&self.rule) } else { write!(f, "{} ({})", self.message, self.rule) }
    }
}
