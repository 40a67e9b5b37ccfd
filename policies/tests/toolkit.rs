//! Policies that others wrote: those of <https://github.com/microsoft/agent-governance-toolkit>. Whatever OPA loads
//! must load here, and whichever of their tests OPA passes must pass.
//!
//! `REGO_REPOSITORY=path/to/clone cargo test --test toolkit -- --nocapture`

#![cfg(test)]

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::{Command, Output};

use belay_ir::{PolicyFile, PolicySet};
use belay_policy::Policies;

fn git(arguments: &[&str]) -> String {
    let clone = std::env::var("REGO_REPOSITORY").expect("set REGO_REPOSITORY to a clone of the repository");
    String::from_utf8(Command::new("git").args(["-C", &clone]).args(arguments).output().unwrap().stdout).unwrap()
}

/// Runs `opa` on a folder that holds just these files.
fn opa(arguments: &[&str], files: &[&PolicyFile]) -> Output {
    let folder = tempfile::tempdir().unwrap();
    for (number, file) in files.iter().enumerate() {
        std::fs::write(folder.path().join(format!("{number}.rego")), &file.text).unwrap();
    }
    Command::new("opa").args(arguments).arg(folder.path()).output().unwrap()
}

fn folder(file: &PolicyFile) -> &Path {
    Path::new(&file.path).parent().unwrap()
}

#[test]
fn what_opa_loads_loads_and_its_tests_pass() {
    let listing = git(&["ls-tree", "-r", "--name-only", "HEAD"]);
    let read =
        |path: &str| PolicyFile { path: path.into(), mount: Vec::new(), text: git(&["show", &format!("HEAD:{path}")]) };
    let files: Vec<PolicyFile> = listing.lines().filter(|path| path.ends_with(".rego")).map(read).collect();
    let (mut loaded, mut passed, mut problems) = (0, 0, Vec::new());
    let mut tested = BTreeSet::new();
    for file in &files {
        // A file is taken with its folder or, if OPA refuses that, alone or with the repository's library as well.
        let siblings: Vec<&PolicyFile> = files.iter().filter(|other| folder(other) == folder(file)).collect();
        let library =
            files.iter().filter(|other| folder(other).ends_with("policy/lib") && !other.path.ends_with("_test.rego"));
        let choices = [siblings.clone(), vec![file], siblings.into_iter().chain(library).collect()];
        let Some(set) = choices.into_iter().find(|set| opa(&["check"], set).status.success()) else {
            println!("OPA does not load {}", file.path);
            continue;
        };
        let policies =
            match Policies::load(&PolicySet { roots: Vec::new(), files: set.iter().copied().cloned().collect() }) {
                Ok(policies) => policies,
                Err(errors) => {
                    problems.push(format!("{}: {:?}", file.path, errors[0]));
                    continue;
                }
            };
        loaded += 1;
        if policies.tests().is_empty() || !tested.insert(Vec::from_iter(set.iter().map(|file| &file.path))) {
            continue;
        }
        let theirs: Vec<BTreeMap<String, serde_json::Value>> =
            serde_json::from_slice(&opa(&["test", "--format", "json"], &set).stdout).unwrap();
        assert_eq!(theirs.len(), policies.tests().len(), "{}", file.path);
        for test in policies.tests() {
            let is_it = |result: &&BTreeMap<String, serde_json::Value>| {
                result["location"]["row"] == test.line && test.name.ends_with(result["name"].as_str().unwrap())
            };
            let fails_in_opa =
                theirs.iter().filter(is_it).any(|result| result.contains_key("fail") || result.contains_key("error"));
            match (policies.run_test(&test), fails_in_opa) {
                (Ok(()), false) => passed += 1,
                (Err(_), true) => println!("{} fails in OPA too", test.name),
                (outcome, _) => problems.push(format!("{}: {outcome:?}", test.name)),
            }
        }
    }
    println!("{loaded} of {} files load, and {passed} tests pass", files.len());
    assert!(loaded > 0 && problems.is_empty(), "{}", problems.join("\n"));
}
