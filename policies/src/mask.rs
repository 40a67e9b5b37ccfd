//! Applies `data.system.log.mask` to an entry of the decision log, as OPA does.

use percent_encoding::percent_decode_str;
use regorus::Value;
use serde::Deserialize;
use serde_json::Value as Json;

use crate::error::{EvalError, Failure};
use crate::eval::Session;
use crate::load::RuleSet;
use crate::rewrite::NodeId;
use crate::value::{is_undefined, json, members};
use crate::{Doc, Policies};

#[derive(Deserialize)]
#[serde(untagged)]
enum Written {
    Pointer(String),
    Operation(Mask),
}

#[derive(Deserialize)]
struct Mask {
    op: Operation,
    path: String,
    #[serde(default)]
    value: Json,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Operation {
    Remove,
    Upsert,
}

impl RuleSet {
    fn mask(&self) -> Option<NodeId> {
        self.documents.find(&["system", "log", "mask"].map(Value::from))
    }
}

impl Policies {
    pub fn has_mask(&self) -> bool {
        self.sets.iter().any(|set| set.mask().is_some())
    }

    /// Removes or replaces what the rule names, and lists that under `erased` and `masked`. The rule's input is the
    /// entry. After an error the entry must not be logged.
    pub fn mask(&self, entry: &mut Json) -> Result<(), EvalError> {
        for set in &self.sets {
            let Some(node) = set.mask() else { continue };
            let input = Doc::from(&belay_ir::Value::from_json(entry));
            let masks = Session::enter(set, &input, |session| session.document(node))?;
            if !is_undefined(&masks) {
                for (_, mask) in members(&masks).ok_or(Failure::NotASet)? {
                    apply(mask, entry).ok_or_else(|| Failure::NotAMask(json::as_rego(mask)))?;
                }
            }
        }
        Ok(())
    }
}

/// `None` if it is no mask.
fn apply(mask: &Value, entry: &mut Json) -> Option<()> {
    let mask = match serde_json::from_value(json::to_serde(mask)).ok()? {
        Written::Pointer(path) => Mask { op: Operation::Remove, path, value: Json::Null },
        Written::Operation(mask) => mask,
    };
    let mut steps = Vec::new();
    for step in mask.path.strip_prefix('/')?.split('/') {
        steps.push(percent_decode_str(step).decode_utf8_lossy().replace("~1", "/").replace("~0", "~"));
    }
    if !matches!(steps.first()?.as_str(), "input" | "result" | "nd_builtin_cache") {
        return None;
    }
    let (is_applied, list) = match mask.op {
        Operation::Remove => (remove(entry, &steps).is_some(), "erased"),
        Operation::Upsert => (entry.get(&steps[0]).is_some() && upsert(entry, &steps, mask.value).is_some(), "masked"),
    };
    if is_applied && let Json::Array(paths) = entry.as_object_mut()?.entry(list).or_insert(Json::Array(Vec::new())) {
        paths.push(mask.path.into());
    }
    Some(())
}

fn step_into<'a>(value: &'a mut Json, step: &str) -> Option<&'a mut Json> {
    match value {
        Json::Array(items) => items.get_mut(step.parse::<usize>().ok()?),
        _ => value.get_mut(step),
    }
}

/// An item of an array becomes null, so that the pointers to the items after it stay right.
fn remove(entry: &mut Json, steps: &[String]) -> Option<Json> {
    let (last, parents) = steps.split_last()?;
    match parents.iter().try_fold(entry, |value, step| step_into(value, step))? {
        Json::Object(fields) => fields.remove(last),
        other => step_into(other, last).map(Json::take),
    }
}

fn upsert(entry: &mut Json, steps: &[String], replacement: Json) -> Option<()> {
    let mut value = entry;
    for step in steps {
        value = match value {
            Json::Object(fields) => fields.entry(step).or_insert_with(|| Json::Object(Default::default())),
            other => step_into(other, step)?,
        };
    }
    *value = replacement;
    Some(())
}
