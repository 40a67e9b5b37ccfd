//! The gate gives OPA's answer, never takes absence for permission, and fails closed.

#![cfg(test)]

mod absent;
mod agreement;
mod budget;
mod builtins;
mod conformance;
mod generated;
mod mask;
mod reads;
mod ready_made;
mod verdicts;

use std::path::Path;

use belay_ir::{PolicyFile, PolicySet, Value};
use belay_policy::{Doc, Policies, PolicyError, Verdict};
use serde_json::Value as Json;

/// Each file is a name and a text.
fn load_files<'a>(files: impl IntoIterator<Item = (String, &'a str)>) -> Result<Policies, PolicyError> {
    let files = files.into_iter().map(|(path, text)| PolicyFile { path, mount: Vec::new(), text: text.into() });
    Policies::load(&PolicySet { roots: Vec::new(), files: files.collect() }).map_err(|mut errors| errors.remove(0))
}

fn load(modules: &[String]) -> Result<Policies, PolicyError> {
    load_files(modules.iter().enumerate().map(|(index, text)| (format!("{index}.rego"), text.as_str())))
}

fn doc(input: &Json) -> Doc {
    (&Value::from_json(input)).into()
}

fn rules(verdict: &Verdict) -> Vec<&str> {
    verdict.grounds().iter().map(|finding| finding.rule.as_str()).collect()
}

/// The value of a query over the files in a folder, as JSON text.
fn opa_eval_text(folder: &Path, query: &str) -> String {
    let mut opa = std::process::Command::new("opa");
    let said = opa.args(["eval", "--format", "raw", "--data"]).arg(folder).arg(query).output().unwrap();
    assert!(
        said.status.success(),
        "{}{}",
        String::from_utf8_lossy(&said.stdout),
        String::from_utf8_lossy(&said.stderr)
    );
    String::from_utf8(said.stdout).unwrap()
}

fn opa_eval(folder: &Path, query: &str) -> Json {
    serde_json::from_str(&opa_eval_text(folder, query)).unwrap()
}
