//! A policy's own `test_` rules, and the rules that tests could reach.

use std::collections::BTreeSet;
use std::time::SystemTime;

use regorus::Value;
use regorus::unstable::{Rule, RuleHead};

use crate::entry::Entry;
use crate::error::EvalError;
use crate::eval::Session;
use crate::rewrite::Definition;
use crate::rewrite::form::{Body, Term};
use crate::tree::{Module, RuleInfo};
use crate::value::{is_undefined, json};
use crate::{Doc, Policies, is_ready_made};

/// A rule, by its file's path in the set.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RuleAt {
    pub path: String,
    pub line: usize,
    pub name: String,
}

impl RuleAt {
    /// How [`take_fired`](crate::take_fired) names it.
    pub fn id(&self) -> String {
        format!("{}:{}", self.path, self.line)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum TestFailure {
    #[error("there is no such test")]
    NoSuchTest,
    #[error("it is undefined: some line of its body does not hold")]
    Undefined,
    #[error("it is {0}, not true")]
    NotTrue(String),
    #[error("its case {0} does not hold")]
    Case(String),
    #[error(transparent)]
    Error(#[from] EvalError),
}

impl Policies {
    fn all_rules(&self) -> impl Iterator<Item = (&Module, &RuleInfo)> {
        let modules = self.sets.iter().flat_map(|set| set.modules.iter());
        modules.flat_map(|module| module.rules.iter().map(move |rule| (module, rule)))
    }

    /// The files with a rule that some stage asks.
    pub fn deciding_files(&self) -> impl Iterator<Item = &str> {
        self.all_rules()
            .filter(|(module, rule)| Entry::of(module, rule).is_some())
            .map(|(module, _)| module.path.as_str())
    }

    /// Each `deny`, `ask` and `warn` that is not ready-made.
    pub fn rules(&self) -> Vec<RuleAt> {
        let mut rules = Vec::new();
        for (module, rule) in self.all_rules() {
            let Rule::Spec { head: RuleHead::Set { key: Some(entry), .. }, .. } = &*rule.syntax else { continue };
            if Entry::of(module, rule).is_some() && !is_ready_made(&module.path) {
                let entry = module.written(entry);
                // An entry's first string is usually its name.
                let name = entry.split('"').skip(1).step_by(2).find(|text| !matches!(*text, "rule" | "message"));
                rules.push(RuleAt { path: module.path.clone(), line: rule.line, name: name.unwrap_or(entry).into() });
            }
        }
        rules
    }

    /// Each `test_` rule, named by its package and itself. Two of one name are two tests.
    pub fn tests(&self) -> Vec<RuleAt> {
        let mut tests = Vec::new();
        for (module, rule) in self.all_rules() {
            if let Some(name) = rule.head.first().filter(|name| !rule.is_function && name.starts_with("test_")) {
                let name = format!("{}.{name}", module.package.join("."));
                tests.push(RuleAt { path: module.path.clone(), line: rule.line, name });
            }
        }
        tests
    }

    /// A test sees rules as `opa test` does, so a rule that lacks a fact is silent in it.
    pub fn run_test(&self, test: &RuleAt) -> Result<(), TestFailure> {
        for set in &self.sets {
            let mut definitions = set.documents.nodes.iter().flat_map(|node| &node.definitions);
            if let Some(definition) = definitions.find(|each| *each.path == test.path && each.line == test.line) {
                return Session::enter_at(set, &Doc::nothing(), clock(), |session| run(session, definition));
            }
        }
        Err(TestFailure::NoSuchTest)
    }

    /// The document at a path under `data` of the first set of rules, as JSON text, or `None` if it is undefined. It is
    /// OPA's value, with nothing done about what is absent.
    pub fn evaluate(&self, path: &[&str], input: Option<&Doc>) -> Result<Option<String>, EvalError> {
        let path: Vec<Value> = path.iter().map(|step| Value::from(*step)).collect();
        let Some((set, node)) = self.sets.first().and_then(|set| Some((set, set.documents.find(&path)?))) else {
            return Ok(None);
        };
        let value =
            Session::enter_at(set, input.unwrap_or(&Doc::nothing()), clock(), |session| session.document(node))?;
        Ok((!is_undefined(&value)).then(|| json::as_json(&value)))
    }
}

/// Outside a decision, `time.now_ns()` is the clock unless the input has a time, as it is under `opa test`.
fn clock() -> Value {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos().into()
}

fn shown(values: &[Value]) -> String {
    let values: Vec<String> = values.iter().map(json::as_json).collect();
    belay_ir::text::clip(&values.join(" "), 200)
}

fn run(session: &Session, test: &Definition) -> Result<(), TestFailure> {
    let mut passed = BTreeSet::new();
    for mut row in session.rows_of(test)? {
        match row.values.pop() {
            Some(Value::Bool(true)) => drop(passed.insert(row.values)),
            Some(other) if row.values.is_empty() => return Err(TestFailure::NotTrue(shown(&[other]))),
            _ => return Err(TestFailure::Case(shown(&row.values))),
        }
    }
    // A case that fails is simply absent from the test's value.
    if let Some(cases) = test.branches.first().and_then(up_to_cases) {
        for case in session.run(&cases, &[])? {
            if !passed.contains(&case.values) {
                return Err(TestFailure::Case(shown(&case.values)));
            }
        }
    }
    if passed.is_empty() { Err(TestFailure::Undefined) } else { Ok(()) }
}

/// A test such as `test_x[case] if { … }`, cut off after the statements that name its cases.
fn up_to_cases(body: &Body) -> Option<Body> {
    let (_, keys) = body.results.split_last()?;
    let variables: BTreeSet<_> = keys.iter().flat_map(Term::variables).collect();
    let last = body.statements.iter().rposition(|each| each.variables().iter().any(|var| variables.contains(var)))?;
    Some(Body::new(Vec::new(), body.statements[..=last].to_vec(), keys.to_vec()))
}
