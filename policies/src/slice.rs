//! A prepared evaluator over some of the rules.

use std::collections::{BTreeMap, BTreeSet};
use std::num::{NonZeroU32, NonZeroUsize};
use std::time::Duration;

use belay_ir::Name;
use regorus::utils::limits::ExecutionTimerConfig;
use regorus::{Engine, PolicyLengthConfig, Value};

use crate::guards::Label;
use crate::tree::{Module, RuleInfo};
use crate::{Doc, Finding, Stage, Verdict, builtins};

/// How long one `deny`, `ask`, `warn` or `allow` may take.
const TIME_LIMIT: Duration = Duration::from_millis(800);
pub(crate) const MAX_FILE_BYTES: usize = 4 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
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
    path: String,
}

impl Entry {
    /// The entry that a rule adds to, if any.
    pub(crate) fn of(module: &Module, rule: &RuleInfo) -> Option<Self> {
        let kinds = [("deny", Kind::Deny), ("ask", Kind::Ask), ("warn", Kind::Warn), ("allow", Kind::Allow)];
        let kind_of = |name: &String| kinds.iter().find(|(known, _)| known == name).map(|(_, kind)| *kind);
        let (at, kind) = rule.head.iter().enumerate().find_map(|(at, name)| Some((at, kind_of(name)?)))?;
        let names: Vec<&String> = module.package.iter().chain(&rule.head[..=at]).collect();
        let [root, stage, ..] = names.as_slice() else { return None };
        let stage = Stage::ALL.into_iter().find(|known| *root == "belay" && known.name() == *stage)?;
        let step = |name: &&String| match name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            true => format!(".{name}"),
            false => format!("[{}]", serde_json::json!(name)),
        };
        Some(Self { stage, kind, path: format!("data{}", names.iter().map(step).collect::<String>()) })
    }
}

#[derive(Clone)]
pub(crate) struct Slice {
    engine: Engine,
    entries: BTreeSet<Entry>,
    /// For an entry whose every rule asks for one.
    pub(crate) labels: BTreeMap<Entry, Option<Vec<Label>>>,
}

pub(crate) fn new_engine() -> Engine {
    let mut engine = Engine::new();
    // Size is checked once, in bytes, with a message of our own.
    engine.set_policy_length_config(PolicyLengthConfig {
        max_col: NonZeroU32::MAX,
        max_file_bytes: NonZeroUsize::MAX,
        max_lines: NonZeroUsize::MAX,
    });
    engine
}

impl Slice {
    /// `engine` holds the modules.
    pub(crate) fn prepare(mut engine: Engine, data: &Value, entries: BTreeSet<Entry>) -> anyhow::Result<Self> {
        builtins::install(&mut engine)?;
        engine.set_strict_builtin_errors(true);
        engine.set_gather_prints(true);
        engine.add_data(data.clone())?;
        // The first query analyses the modules. Done here, every clone starts ready.
        engine.eval_query("true".into(), false)?;
        let check_interval = NonZeroU32::new(256).unwrap_or(NonZeroU32::MIN);
        engine.set_execution_timer_config(ExecutionTimerConfig { limit: TIME_LIMIT, check_interval });
        Ok(Self { engine, entries, labels: BTreeMap::new() })
    }

    pub(crate) fn stages(&self) -> BTreeSet<Stage> {
        self.entries.iter().map(|entry| entry.stage).collect()
    }

    /// A document, with no input.
    pub(crate) fn value(&self, path: &str) -> Result<Value, String> {
        builtins::set_now(&Value::Undefined);
        let results = self
            .engine
            .clone()
            .eval_query(format!("value := {path}"), false)
            .map_err(|error| crate::load::one_line(&error))?;
        crate::fired::take_places();
        Ok(results.result.first().map_or(Value::Undefined, |result| result.bindings["value"].clone()))
    }

    /// The strings in a set that needs no input.
    pub(crate) fn strings(&self, path: &str) -> Result<Vec<String>, String> {
        let items = self.value(&format!("[item | some item in {path}]"))?;
        Ok(items.as_array().into_iter().flatten().filter_map(|item| Some(item.as_string().ok()?.to_string())).collect())
    }

    /// Those that have to be evaluated.
    pub(crate) fn entries(&self, stage: Stage, input: &Doc, by_labels: bool) -> impl Iterator<Item = &Entry> {
        let may_speak = move |entry: &Entry| match self.labels.get(entry) {
            Some(Some(labels)) if by_labels => labels.iter().any(|label| label.may_fit(&input.0["action"])),
            _ => true,
        };
        self.entries.iter().filter(move |entry| entry.stage == stage && may_speak(entry))
    }

    pub(crate) fn decide(&self, stage: Stage, input: &Doc, by_labels: bool) -> Verdict {
        let mut entries = self.entries(stage, input, by_labels).peekable();
        let mut verdict = Verdict::default();
        if entries.peek().is_none() {
            return verdict;
        }
        let mut engine = self.engine.clone();
        engine.set_input(input.0.clone());
        builtins::set_now(&input.0["now_ns"]);
        let mut places = BTreeMap::new();
        for entry in entries {
            let value = engine.eval_rule(entry.path.clone()).map_err(|error| crate::load::one_line(&error));
            // A rule that another has used is not evaluated again.
            places.append(&mut crate::fired::take_places());
            match value.and_then(|value| read(entry, &value, &places)) {
                Ok(part) => verdict.merge(part),
                Err(problem) => return Verdict::error(format!("{} failed: {problem}", entry.path)),
            }
        }
        verdict
    }
}

fn read(entry: &Entry, value: &Value, places: &BTreeMap<Value, Name>) -> Result<Verdict, String> {
    let mut verdict = Verdict::default();
    match (entry.kind, value) {
        (Kind::Deny, _) => verdict.deny = Finding::read_all(value, places, false)?,
        (Kind::Ask, _) => verdict.ask = Finding::read_all(value, places, true)?,
        (Kind::Warn, _) => verdict.warn = Finding::read_all(value, places, false)?,
        (Kind::Allow, Value::Bool(true)) => {}
        (Kind::Allow, Value::Bool(false) | Value::Undefined) => {
            verdict.deny.push(Finding::new("not_allowed", format!("{} is not true", entry.path)));
        }
        (Kind::Allow, _) => return Err("it must be true or false".into()),
    }
    Ok(verdict)
}
