//! What `prove` found, for a person and for CI.

use std::fmt;
use std::path::Path;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::check::sarif;
use crate::style::{BAD, DIM, PLAIN, WARY, paint, row};
use crate::test::{indented, junit};

/// The rules of a SARIF log.
const KINDS: [(&str, &str); 6] = [
    ("refuted", "A run or a call breaks this claim"),
    ("unknown", "This claim was neither proved nor refuted"),
    ("rule-never-fires", "No call can make this rule fire"),
    ("action-never-allowed", "No call to this action can be admitted"),
    ("goal-never-holds", "No run can meet this goal"),
    ("not-surveyed", "The search for what can never happen was cut short"),
];

#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct ProofReport {
    pub results: Vec<Claim>,
    pub findings: Vec<Finding>,
}

/// An `always` line, or one direction of a comparison of policies.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Claim {
    pub test: String,
    /// As it is written.
    pub text: String,
    pub file: String,
    /// A built file has no lines, and nor has a comparison.
    pub line: Option<usize>,
    pub result: Standing,
    /// The constraints, rules and stubs that its proof uses.
    pub rests_on: Vec<String>,
    pub assumes: Vec<String>,
    /// How it is broken, or what is in the way.
    pub why: Option<String>,
    pub help: Option<String>,
    /// It is unknown because it holds only for want of any call to its action.
    #[serde(rename = "vacuous")]
    pub is_vacuous: bool,
    /// A test that was seen to fail.
    pub counterexample: Option<String>,
    /// A call that the two sets of policies were seen to judge differently.
    pub call: Option<Json>,
    #[serde(skip)]
    pub time: Duration,
    /// The last rounds of the counterexample, as a [story](crate::story).
    #[serde(skip)]
    pub(super) story: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Proved,
    Refuted,
    Unknown,
}

/// Something that can never happen, and was probably meant to.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// `rule-never-fires`, `action-never-allowed`, `goal-never-holds`, or `not-surveyed` if time ran out.
    pub kind: &'static str,
    pub file: String,
    pub line: Option<usize>,
    pub message: String,
}

impl Standing {
    pub fn name(self) -> &'static str {
        match self {
            Self::Proved => "proved",
            Self::Refuted => "refuted",
            Self::Unknown => "unknown",
        }
    }
}

impl Claim {
    pub(super) fn new(test: &str, text: &str, file: &Path, line: Option<usize>, started: Instant) -> Self {
        Self {
            test: test.into(),
            text: text.into(),
            file: file.display().to_string(),
            line,
            result: Standing::Unknown,
            rests_on: Vec::new(),
            assumes: Vec::new(),
            why: None,
            help: None,
            is_vacuous: false,
            counterexample: None,
            call: None,
            time: started.elapsed(),
            story: String::new(),
        }
    }

    /// What its proof rests on, how it is broken, or what is in the way. The text is coloured, as a story is.
    pub fn explain(&self) -> String {
        let mut shown = String::new();
        if self.result != Standing::Proved {
            shown += &row(PLAIN, "at", place(&self.file, self.line));
        } else if !self.rests_on.is_empty() {
            shown += &row(PLAIN, "rests on", self.rests_on.join("\n"));
        }
        if !self.assumes.is_empty() {
            shown += &row(DIM, "assumes", self.assumes.join("\n"));
        }
        let (style, label) = if self.result == Standing::Refuted { (BAD, "but") } else { (WARY, "because") };
        shown.extend(self.why.iter().map(|why| row(style, label, why)));
        shown.extend(self.help.iter().map(|help| row(PLAIN, "help", help)));
        if !self.story.is_empty() {
            shown += &format!("\n{}", indented(&self.story));
        }
        if let Some(test) = &self.counterexample {
            shown += "\n  The engine played this run. It is a test to paste:\n\n";
            shown += &indented(&paint(PLAIN, test.trim_end()));
        }
        shown
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", place(&self.file, self.line), self.message)
    }
}

fn place(file: &str, line: Option<usize>) -> String {
    line.map_or(file.into(), |line| format!("{file}:{line}"))
}

impl ProofReport {
    /// How many claims have this result.
    pub fn count(&self, result: Standing) -> usize {
        self.results.iter().filter(|claim| claim.result == result).count()
    }

    pub fn to_json(&self) -> Json {
        json!(self)
    }

    /// As JUnit XML, in which a claim that is not proved is a failure.
    pub fn to_junit(&self) -> String {
        junit::document(&Vec::from_iter(self.results.iter().map(|claim| junit::Case {
            name: format!("{}: {}", claim.test, claim.text),
            file: &claim.file,
            time: claim.time,
            failure: (claim.result != Standing::Proved).then(|| (claim.result.name(), claim.explain())),
        })))
    }

    /// As SARIF 2.1.0, with an error for each claim that is not proved and a warning for each finding.
    pub fn to_sarif(&self) -> Json {
        let result = |kind: &str, level: &str, message: &str, file: &str, line: Option<usize>| {
            let place = json!({ "artifactLocation": { "uri": sarif::uri(file) }, "region": { "startLine": line.unwrap_or(1) } });
            json!({ "ruleId": kind, "level": level, "message": { "text": sarif::plain(message) }, "locations": [{ "physicalLocation": place }] })
        };
        let mut results = Vec::new();
        for claim in self.results.iter().filter(|claim| claim.result != Standing::Proved) {
            let parts = [Some(&claim.text), claim.why.as_ref(), claim.help.as_ref(), claim.counterexample.as_ref()];
            let message = Vec::from_iter(parts.into_iter().flatten().map(String::as_str)).join("\n");
            results.push(result(claim.result.name(), "error", &message, &claim.file, claim.line));
        }
        results.extend(
            self.findings.iter().map(|each| result(each.kind, "warning", &each.message, &each.file, each.line)),
        );
        let rules = KINDS.map(|(id, summary)| json!({ "id": id, "shortDescription": { "text": summary } }));
        sarif::document(rules.into(), results.into())
    }
}
