//! `belay check`.

use serde_json::{Value as Json, json};

use crate::project::{Project, repository};

fn broken() -> Project {
    let project = Project::new();
    project.write("lib/共 用.agent", "belay 1\ntype 甲 = itn").write("target/skipped.agent", "?");
    project.write("a.agent", "belay 1\nimport \"lib/共 用.agent\"\nagent a {}");
    project
}

#[test]
fn a_fault_is_reported_once_in_each_format() {
    let project = broken();
    let entry = json!({ "code": "unknown-name", "severity": "error", "message": "there is no type `itn`", "file": "lib/共 用.agent", "line": 2, "column": 10, "help": "did you mean `int`?" });
    assert_eq!(project.json("check", 1), json!({ "diagnostics": [entry] }));
    project.belay("check .").exits(1).says("Checked 2 files: 1 error");
    assert_eq!(
        project.belay("check --format github").out,
        "::error file=lib/共 用.agent,line=2,col=10,title=unknown-name::there is no type `itn`%0Adid you mean `int`?\n"
    );
    let place =
        &project.belay("check --format sarif").json()["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "lib/%E5%85%B1%20%E7%94%A8.agent");
}

#[test]
#[ignore = "needs the shared data"]
fn sarif_output_fits_its_schema() {
    let mut files = repository().join("../shared/sarif").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let schema: Json = serde_json::from_slice(
        &std::fs::read(files.find(|path| path.extension().is_some_and(|it| it == "json")).unwrap()).unwrap(),
    )
    .unwrap();
    jsonschema::validate(&schema, &broken().belay("check --format sarif").json()).unwrap();
}

#[test]
fn a_path_with_no_agent_is_no_pass() {
    let project = Project::new();
    project.belay("check").exits(2).says("no .agent file");
    project.belay("check nowhere").exits(2).says("does not exist");
}

#[test]
fn the_examples_are_clean() {
    assert_eq!(Project::new().belay_with(&["check", repository().join("examples").to_str().unwrap()]).exits(0).out, "");
}
