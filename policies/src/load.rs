//! Parses a set of policies and refuses what would fail, or silently lapse, at decision time.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::OnceLock;

use belay_ir::{PolicyFile, PolicySet, text};
use regorus::unstable::BUILTINS;
use regorus::{Engine, Value};

use crate::slice::{Entry, MAX_FILE_BYTES, Slice, new_engine};
use crate::split::RuleSet;
use crate::tree::{Module, fixed_path};
use crate::{Stage, builtins, split};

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
    pub(crate) modules: Vec<Module>,
    pub(crate) data: Value,
    /// Absent if there are errors.
    pub(crate) whole: Option<Slice>,
    pub(crate) errors: Vec<PolicyError>,
}

pub(crate) fn read(set: &PolicySet) -> Loaded {
    let (mut engine, mut modules, mut errors) = (new_engine(), Vec::new(), Vec::new());
    for file in &set.files {
        let added = if file.text.len() > MAX_FILE_BYTES {
            let message = format!("the file is larger than the policy size limit of {} MiB", MAX_FILE_BYTES >> 20);
            Err(PolicyError::new(Fault::TooLarge, &file.path, 0..0, message, "split it into several files"))
        } else if file.path.ends_with(".rego") {
            add_module(&mut engine, file).map(|module| modules.extend(module))
        } else {
            add_data(&mut engine, file)
        };
        errors.extend(added.err());
    }
    // A function may be defined in the file that did not parse.
    if errors.is_empty() {
        errors = unknown_functions(&modules);
    }
    errors.extend(modules.iter().filter_map(unknown_stage));
    errors.extend(modules.iter().filter_map(long_rule));
    let data = engine.get_data();
    engine.clear_data();
    let entries = modules.iter().flat_map(|module| module.rules.iter().filter_map(|rule| Entry::of(module, rule)));
    let prepared = errors.is_empty().then(|| prepare_whole(engine, &modules, &data, entries.collect()));
    let whole = prepared.and_then(|whole| {
        whole.map_err(|error| errors.push(with_nearest_rule(located(&error, &set.files), &modules))).ok()
    });
    Loaded { modules, data, whole, errors }
}

/// The modules are analysed as they are written first, so that an error has its own column.
fn prepare_whole(written: Engine, modules: &[Module], data: &Value, entries: BTreeSet<Entry>) -> anyhow::Result<Slice> {
    let whole = Slice::prepare(written, data, entries.clone())?;
    if modules.iter().flat_map(|module| &module.rules).all(|rule| rule.mended.is_none()) {
        return Ok(whole);
    }
    let mut engine = new_engine();
    for module in modules {
        engine.add_policy(module.path.clone(), module.text_with(|rule| Some(module.evaluated(rule).into())))?;
    }
    Slice::prepare(engine, data, entries)
}

pub(crate) fn load(set: &PolicySet) -> Result<RuleSet, Vec<PolicyError>> {
    let Loaded { modules, data, whole, errors } = read(set);
    let whole = whole.ok_or(errors)?;
    Ok(RuleSet {
        stages: whole.stages(),
        reads: modules
            .iter()
            .flat_map(|module| module.reads_of(|_| true))
            .flat_map(|reads| &reads.input)
            .map(|path| path.first().cloned())
            .collect(),
        whole,
        guarded: split::guarded_actions(&modules).into_iter().map(|action| (action, OnceLock::new())).collect(),
        unguarded: OnceLock::new(),
        unsplit: OnceLock::new(),
        modules,
        data,
    })
}

fn add_module(engine: &mut Engine, file: &PolicyFile) -> Result<Option<Module>, PolicyError> {
    engine
        .add_policy(file.path.clone(), file.text.clone())
        .map_err(|error| located(&error, std::slice::from_ref(file)))?;
    Ok(engine.get_modules().last().map(|module| Module::read(&file.path, &file.text, module)))
}

fn add_data(engine: &mut Engine, file: &PolicyFile) -> Result<(), PolicyError> {
    let refuse = |error: anyhow::Error, help: &str| {
        let message = format!("{error:#}");
        let number_after = |word| message.split(word).nth(1)?.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
        let at = offset(&file.text, number_after("line ").unwrap_or(1), number_after("column ").unwrap_or(1));
        match message.contains("nesting limit") {
            true => PolicyError::new(Fault::TooLarge, &file.path, at..at, message, "make the data flatter"),
            false => PolicyError::new(Fault::Syntax, &file.path, at..at, message, help),
        }
    };
    let parsed = if file.path.ends_with(".json") { Value::from_json_str(&file.text) } else { from_yaml(&file.text) };
    let mut data = parsed.map_err(|error| refuse(error, "mend the file so that it is valid JSON or YAML"))?;
    for folder in file.mount.iter().rev() {
        data = std::collections::BTreeMap::from([(folder.as_str().into(), data)]).into();
    }
    engine
        .add_data(data)
        .map_err(|error| refuse(error, "top-level data must be an object, and no two files may set the same key"))
}

/// With its `<<` keys merged, as OPA reads it.
fn from_yaml(text: &str) -> anyhow::Result<Value> {
    let mut yaml: yaml_serde::Value = yaml_serde::from_str(text)?;
    yaml.apply_merge()?;
    Value::from_json_str(&serde_json::to_string(&yaml)?)
}

/// The time that regorus takes to order a rule's statements grows with their square.
fn long_rule(module: &Module) -> Option<PolicyError> {
    const MOST: usize = 1000;
    let at = module.rules.iter().find(|rule| rule.statements > MOST)?.text.start;
    let message = format!("this rule has more statements than the limit of {MOST}");
    Some(PolicyError::new(
        Fault::TooLarge,
        &module.path,
        at..at,
        message,
        "split it, or move its values to `data.json`",
    ))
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

/// regorus finds these only when a decision reaches them.
fn unknown_functions(modules: &[Module]) -> Vec<PolicyError> {
    let full = |package: &[String], name: &[String]| format!("data.{}.{}", package.join("."), name.join("."));
    let functions = modules
        .iter()
        .flat_map(|module| module.rules.iter().filter(|rule| rule.is_function).map(move |rule| (module, rule)));
    let defined: BTreeSet<String> = functions.clone().map(|(module, rule)| full(&module.package, &rule.head)).collect();
    let mut errors = Vec::new();
    for module in modules {
        for (path, at) in &module.calls {
            let name = path.join(".");
            let own = defined.contains(&name) || defined.contains(&full(&module.package, path));
            let imported = path.split_first().is_some_and(|(root, rest)| {
                module
                    .imports
                    .get(root)
                    .is_some_and(|to| defined.contains(&[&fixed_path(to).0, rest].concat().join(".")))
            });
            let (message, help) = match builtins::FORBIDDEN.iter().find(|(forbidden, ..)| *forbidden == name) {
                _ if own || imported => continue,
                Some((_, _, reason)) => {
                    (format!("`{name}` is not available: {reason}"), "decide from `input` and `data` alone".into())
                }
                None if BUILTINS.contains_key(name.as_str()) || matches!(name.as_str(), "print" | "set") => {
                    continue;
                }
                None => {
                    let known = BUILTINS
                        .keys()
                        .copied()
                        .chain(functions.clone().filter_map(|(_, rule)| rule.head.last().map(String::as_str)));
                    let near = text::nearest(&name, known.clone()).or_else(|| text::nearest(path.last()?, known));
                    let near = near.map(|near| format!("did you mean `{near}`?"));
                    (
                        format!("there is no function `{name}`"),
                        near.unwrap_or_else(|| {
                            "define it, or use another; some OPA built-ins, such as `crypto.*`, are absent".into()
                        }),
                    )
                }
            };
            errors.push(PolicyError::new(Fault::UnknownFunction, &module.path, at.clone(), message, help));
        }
    }
    errors
}

/// regorus reports a place only as text: `--> path:line:column`, a source excerpt, then `error: …`.
fn dissect(error: &anyhow::Error) -> (Option<(String, usize, usize)>, String) {
    let rendered = format!("{error:#}");
    let place = rendered.lines().find_map(|line| {
        let mut parts = line.trim().strip_prefix("--> ")?.rsplitn(3, ':');
        let (column, line) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        Some((parts.next()?.to_owned(), line, column))
    });
    let message =
        rendered.lines().rev().find_map(|line| line.trim().strip_prefix("error: ")).unwrap_or(rendered.trim());
    (place, text::clip(message.trim_end_matches(':'), 300))
}

pub(crate) fn one_line(error: &anyhow::Error) -> String {
    match dissect(error) {
        (Some((path, line, _)), message) => format!("{path}:{line}: {message}"),
        (None, message) => message,
    }
}

/// regorus calls a misspelt rule an unsafe variable.
fn with_nearest_rule(error: PolicyError, modules: &[Module]) -> PolicyError {
    let Some(name) = error.message.strip_prefix("use of undefined variable `").and_then(|rest| rest.split('`').next())
    else {
        return error;
    };
    let known = modules
        .iter()
        .flat_map(|module| module.rules.iter().filter_map(|rule| rule.head.first()).chain(module.imports.keys()));
    let near = text::nearest(name, known.map(String::as_str).chain(["input", "data"]));
    let help =
        near.map_or("define it, or bind it with `:=` or `some`".into(), |near| format!("did you mean `{near}`?"));
    PolicyError::new(
        Fault::UnknownField,
        &error.path,
        error.at.start..error.at.start + name.len(),
        format!("there is no rule or variable `{name}`"),
        help,
    )
}

fn located(error: &anyhow::Error, files: &[PolicyFile]) -> PolicyError {
    let (place, message) = dissect(error);
    let (path, line, column) =
        place.unwrap_or_else(|| (files.first().map(|file| file.path.clone()).unwrap_or_default(), 1, 1));
    let at = files.iter().find(|file| file.path == path).map_or(0, |file| offset(&file.text, line, column));
    let rest = files.iter().find(|file| file.path == path).and_then(|file| file.text.get(at..)).unwrap_or_default();
    if message.contains("nesting too deep") {
        let message = "this expression nests or chains beyond the limit of 32".into();
        return PolicyError::new(Fault::TooLarge, &path, at..at, message, "name parts of it with `:=`");
    }
    let help = match rest.trim_start_matches('.').chars().next() {
        Some(c) if !c.is_ascii() && c.is_alphanumeric() => {
            "Rego's own names are ASCII; write a key like this as `input.args[\"金额\"]`"
        }
        Some(c) if !c.is_ascii() => "replace this character with its ASCII form",
        _ => "policies are Rego v1, where a rule reads `deny contains \"why\" if { … }`",
    };
    let help = help.into();
    PolicyError { fault: Fault::Syntax, path, at: at..at, message, help }
}

fn offset(text: &str, line: usize, column: usize) -> usize {
    let start: usize = text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
    // regorus counts bytes, and four for a tab.
    let mut counted = 1;
    let before = text[start..].bytes().take_while(|&byte| {
        counted += if byte == b'\t' { 4 } else { 1 };
        byte != b'\n' && counted <= column
    });
    text.floor_char_boundary(start + before.count())
}
