//! A policy's own `test_` rules, and which of its rules fire while tests run.

use std::cell::RefCell;
use std::collections::BTreeSet;

use belay_ir::PolicySet;
use regorus::Value;
use regorus::unstable::{Rule, RuleHead};

use crate::slice::Entry;
use crate::tree::extent;
use crate::{Policies, PolicyError, is_ready_made, load};

/// The function that a watched rule's entry passes through.
pub(crate) const FIRED: &str = "__belay_fired";

thread_local! {
    static SEEN: RefCell<BTreeSet<String>> = const { RefCell::new(BTreeSet::new()) };
}

/// A rule, by its file's path in the set.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RuleAt {
    pub path: String,
    pub line: usize,
    pub name: String,
}

impl RuleAt {
    /// How [`take_fired`] names it.
    pub fn id(&self) -> String {
        format!("{}:{}", self.path, self.line)
    }
}

pub(crate) fn fired(args: Vec<Value>) -> anyhow::Result<Value> {
    let [id, entry] = args.as_slice() else { anyhow::bail!("it takes a rule and its entry") };
    SEEN.with_borrow_mut(|seen| seen.extend(id.as_string().map(|id| id.to_string())));
    Ok(entry.clone())
}

/// The watched rules that have fired on this thread since it last asked.
pub fn take_fired() -> BTreeSet<String> {
    SEEN.take()
}

impl Policies {
    /// Loads them so that each `deny`, `ask` and `warn` notes when it fires, and lists those rules.
    pub fn load_watched(set: &PolicySet) -> Result<(Self, Vec<RuleAt>), Vec<PolicyError>> {
        let (mut watched, mut rules) = (set.clone(), Vec::new());
        for module in load::load(set)?.modules.iter().filter(|module| !is_ready_made(&module.path)) {
            let (mut text, mut copied, mut line) = (String::new(), 0, 1);
            for rule in module.rules.iter().filter(|rule| Entry::of(module, rule).is_some()) {
                let Rule::Spec { head: RuleHead::Set { key: Some(key), .. }, .. } = &*rule.syntax else { continue };
                let (key, before) = (extent(key), &module.text[copied..extent(key).start]);
                let own_line = line + module.text[copied..rule.text.start].matches('\n').count();
                let entry = &module.text[key.clone()];
                // An entry's first string is usually its name.
                let name = entry
                    .split('"')
                    .skip(1)
                    .step_by(2)
                    .find(|text| !matches!(*text, "rule" | "message"))
                    .unwrap_or(entry);
                let at = RuleAt { path: module.path.clone(), line: own_line, name: name.into() };
                text += &format!("{before}{FIRED}({}, {entry})", serde_json::json!(at.id()));
                (line, copied) = (line + module.text[copied..key.end].matches('\n').count(), key.end);
                rules.push(at);
            }
            watched
                .files
                .iter_mut()
                .filter(|file| file.path == module.path)
                .for_each(|file| file.text = text.clone() + &module.text[copied..]);
        }
        // Coverage is not worth failing a test for.
        load::load(&watched).map(|policies| (policies, rules)).or_else(|_| Ok((load::load(set)?, Vec::new())))
    }

    /// Each `test_` rule, named by its package and itself.
    pub fn tests(&self) -> Vec<RuleAt> {
        let mut seen = BTreeSet::new();
        let rules = self.modules.iter().flat_map(|module| module.rules.iter().map(move |rule| (module, rule)));
        let tests = rules
            .filter(|(_, rule)| !rule.is_function && rule.head.first().is_some_and(|name| name.starts_with("test_")));
        let at = |(module, rule): (&crate::tree::Module, &crate::tree::RuleInfo)| RuleAt {
            path: module.path.clone(),
            line: belay_ir::text::line_column(&module.text, rule.text.start).0,
            name: [&module.package[..], &rule.head[..1]].concat().join("."),
        };
        tests.map(at).filter(|test| seen.insert(test.name.clone())).collect()
    }

    /// The error says how it fails.
    pub fn run_test(&self, test: &RuleAt) -> Result<(), String> {
        // A test of several cases is an object, whose every leaf must be true.
        fn passes(value: &Value) -> bool {
            value
                .as_object()
                .map_or(*value == Value::Bool(true), |cases| !cases.is_empty() && cases.values().all(passes))
        }
        match self.whole.value(&format!("data.{}", test.name))? {
            value if passes(&value) => Ok(()),
            Value::Undefined => Err("it is undefined: some line of its body does not hold".into()),
            other => Err(format!(
                "it is {}, not true",
                belay_ir::text::clip(&serde_json::to_string(&other).unwrap_or_default(), 200)
            )),
        }
    }
}
