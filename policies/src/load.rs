//! Reads a set of policies, and refuses what would fail or be ignored at decision time.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::{Arc, OnceLock, RwLock};

use belay_ir::{PolicyFile, PolicySet, text};
use regorus::Value;

use crate::Stage;
use crate::entry::Entry;
use crate::eval::{Constants, address};
use crate::reads::Reads;
use crate::rewrite::form::{Body, Op, Term};
use crate::rewrite::{Documents, NodeId};
use crate::tree::Module;
use crate::value::{DataError, json, members, path_text, yaml};

const MAX_FILE_BYTES: usize = 4 << 20;

#[derive(Clone, Debug)]
pub struct PolicyError {
    pub fault: Fault,
    pub path: String,
    /// Bytes of the file's text.
    pub at: Range<usize>,
    pub message: String,
    pub help: String,
}

impl PolicyError {
    pub(crate) fn new(fault: Fault, path: &str, at: Range<usize>, message: String, help: impl Into<String>) -> Self {
        Self { fault, path: path.into(), at, message, help: help.into() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Syntax,
    TooLarge,
    UnknownStage,
    UnknownFunction,
    UnknownField,
    UnknownAction,
    Mismatch,
    Recursion,
    MayLapse,
}

/// As much of a set of policies as could be read.
pub(crate) struct Loaded {
    pub(crate) modules: Arc<[Module]>,
    pub(crate) data: Value,
    /// Absent if there are errors.
    pub(crate) rules: Option<Arc<RuleSet>>,
    pub(crate) errors: Vec<PolicyError>,
}

/// The rules of one set of files, ready to be evaluated.
pub(crate) struct RuleSet {
    pub(crate) modules: Arc<[Module]>,
    pub(crate) data: Value,
    pub(crate) documents: Documents,
    pub(crate) entries: BTreeMap<Entry, NodeId>,
    /// The addresses of the objects that are written out in rules. Like data, they may hold limits.
    pub(crate) tables: BTreeSet<usize>,
    /// The top-level parts of the input that some stage reads. `None` stands for all.
    pub(crate) parts_read: BTreeSet<Option<String>>,
    /// Worked out at the first decision.
    pub(crate) constants: OnceLock<Constants>,
    /// By stage and `input.action`, as far as they have been asked for.
    pub(crate) reads: RwLock<BTreeMap<(Stage, Value), Reads>>,
}

pub(crate) fn read(set: &PolicySet) -> Loaded {
    let (mut modules, mut data, mut errors) = (Vec::new(), Value::new_object(), Vec::new());
    for file in &set.files {
        let added = if file.text.len() > MAX_FILE_BYTES {
            let message = format!("the file is larger than the policy size limit of {} MiB", MAX_FILE_BYTES >> 20);
            Err(PolicyError::new(Fault::TooLarge, &file.path, 0..0, message, "split it into several files"))
        } else if file.path.ends_with(".rego") {
            Module::parse(file).map(|module| modules.push(module))
        } else {
            add_data(&mut data, file)
        };
        errors.extend(added.err());
    }
    let modules: Arc<[Module]> = modules.into();
    // A rule or a function may be defined in a file that did not parse.
    let documents = if errors.is_empty() { Documents::of(&modules) } else { Err(errors) };
    let mut errors: Vec<PolicyError> = modules.iter().filter_map(unknown_stage).collect();
    let rules = match documents {
        Ok(documents) => errors.is_empty().then(|| RuleSet::new(modules.clone(), data.clone(), documents).into()),
        Err(first) => {
            errors.splice(0..0, first);
            None
        }
    };
    Loaded { modules, data, rules, errors }
}

impl RuleSet {
    fn new(modules: Arc<[Module]>, data: Value, documents: Documents) -> Self {
        let mut entries = BTreeMap::new();
        for module in modules.iter() {
            for entry in module.rules.iter().filter_map(|rule| Entry::of(module, rule)) {
                let path: Vec<Value> = entry.path.iter().map(|name| name.as_str().into()).collect();
                entries.extend(documents.find(&path).map(|node| (entry, node)));
            }
        }
        let mut tables = BTreeSet::new();
        for node in &documents.nodes {
            for body in node.definitions.iter().flat_map(|definition| &definition.branches).chain(&node.default) {
                add_tables(body, &mut tables);
            }
        }
        let mut rules = Self {
            modules,
            data,
            documents,
            entries,
            tables,
            parts_read: BTreeSet::new(),
            constants: OnceLock::new(),
            reads: RwLock::default(),
        };
        for stage in Stage::ALL {
            let paths = rules.paths_read(stage, None);
            rules.parts_read.extend(paths.iter().map(|path| path.first().map(json::as_text)));
        }
        rules
    }
}

fn add_tables(body: &Body, tables: &mut BTreeSet<usize>) {
    for term in body.terms().flat_map(Term::all) {
        if let Some(Op::Comprehension(_, nested) | Op::Every(nested) | Op::With(_, nested)) = term.op() {
            add_tables(nested, tables);
        }
        let mut pending = Vec::from_iter(term.constant());
        while let Some(value) = pending.pop() {
            tables.extend(address(value).filter(|_| matches!(value, Value::Object(_))));
            pending.extend(members(value).unwrap_or_default().into_iter().map(|(_, item)| item));
        }
    }
}

fn add_data(data: &mut Value, file: &PolicyFile) -> Result<(), PolicyError> {
    let refuse = |fault, at: usize, message, help: &str| PolicyError::new(fault, &file.path, at..at, message, help);
    let parsed = if file.path.ends_with(".json") { json::parse(&file.text) } else { yaml::parse(&file.text) };
    let mut added = parsed.map_err(|error| match &error {
        DataError::Malformed { line, column, .. } => {
            let at = crate::source::offset(&file.text, *line, *column);
            refuse(Fault::Syntax, at, error.to_string(), "mend the file so that it is valid JSON or YAML")
        }
        DataError::Number(number) => {
            let at = file.text.find(number.trim_end_matches('…')).unwrap_or(0);
            refuse(Fault::Syntax, at, error.to_string(), "write an ordinary number, or put it in quotes")
        }
        DataError::TooDeep | DataError::TooMany => {
            refuse(Fault::TooLarge, 0, error.to_string(), "make the data flatter")
        }
    })?;
    for folder in file.mount.iter().rev() {
        added = BTreeMap::from([(folder.as_str().into(), added)]).into();
    }
    merge(data, &added, &mut Vec::new()).map_err(|path| match path.as_slice() {
        [] => refuse(Fault::Syntax, 0, "top-level data must be an object".into(), "put the value under a key"),
        _ => {
            let message = format!("another file also sets `{}`", path_text("data", &path));
            refuse(Fault::Syntax, 0, message, "keep it in one of them")
        }
    })
}

/// The error is the path at which the two disagree.
fn merge(data: &mut Value, added: &Value, path: &mut Vec<Value>) -> Result<(), Vec<Value>> {
    if data == added {
        return Ok(());
    }
    let (Value::Object(fields), Value::Object(more)) = (data, added) else { return Err(path.clone()) };
    for (key, value) in more.iter() {
        match Arc::make_mut(fields).get_mut(key) {
            None => drop(Arc::make_mut(fields).insert(key.clone(), value.clone())),
            Some(earlier) => {
                path.push(key.clone());
                merge(earlier, value, path)?;
                path.pop();
            }
        }
    }
    Ok(())
}

fn unknown_stage(module: &Module) -> Option<PolicyError> {
    let [root, rest @ ..] = module.package.as_slice() else { return None };
    let stage = rest.first().map_or("", String::as_str);
    let stages = Stage::ALL.map(Stage::name);
    let decides = module.rules.iter().any(|rule| rule.head.first().is_some_and(|name| name == "deny" || name == "ask"));
    let help = match root.as_str() {
        "belay" if stages.contains(&stage) || stage.ends_with("_test") => return None,
        "belay" => format!("{} (libraries go outside `belay`)", text::suggest(stage, stages).unwrap_or_default()),
        _ if stages.contains(&stage) && text::nearest(root, ["belay"]).is_some() => {
            format!("did you mean `belay.{stage}`?")
        }
        _ if decides && rest.is_empty() && stages.contains(&root.as_str()) => format!("did you mean `belay.{root}`?"),
        _ => return None,
    };
    let message = format!("`{}` is not a stage, so its rules would never be asked", module.package.join("."));
    Some(PolicyError::new(Fault::UnknownStage, &module.path, module.package_at.clone(), message, help))
}
