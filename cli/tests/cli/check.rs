//! `belay check`.

use serde_json::{Value as Json, json};

use crate::project::{Project, repository};

fn broken() -> Project {
    let project = Project::new();
    project.write("lib/共 用.agent", "belay 1\ntype 甲 = itn").write("target/skipped.agent", "?");
    project.write("a.agent", "belay 1\nimport \"lib/共 用.agent\"\nagent a {}");
    project
}

fn misspelt_policy() -> Project {
    let project = Project::example("support");
    project.write("policies/refunds.rego", project.read("policies/refunds.rego").replace("amount == 0", "amont == 0"));
    project
}

#[test]
fn a_fault_is_reported_once_in_each_format() {
    let project = broken();
    let entry = json!({ "code": "unknown-name", "severity": "error", "message": "there is no type `itn`", "file": "lib/共 用.agent", "line": 2, "column": 10, "help": "did you mean `int`?", "fix": "unsafe" });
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
fn each_sarif_rule_has_the_descriptions_that_github_requires() {
    let log = broken().belay("check --format sarif").json();
    let rules = log["runs"][0]["tool"]["driver"]["rules"].as_array().unwrap();
    assert!(!rules.is_empty());
    for rule in rules {
        for field in ["shortDescription", "fullDescription", "help"] {
            assert!((1..=1024).contains(&rule[field]["text"].as_str().unwrap().len()), "{rule}");
        }
    }
}

#[test]
#[ignore = "needs the shared data"]
fn sarif_output_fits_its_schema() {
    let mut files = repository().join("../shared/sarif").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let schema: Json = serde_json::from_slice(
        &std::fs::read(files.find(|path| path.extension().is_some_and(|it| it == "json")).unwrap()).unwrap(),
    )
    .unwrap();
    for project in [broken(), misspelt_policy()] {
        jsonschema::validate(&schema, &project.belay("check --format sarif").json()).unwrap();
    }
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

#[test]
fn a_fault_in_rego_has_a_note_at_the_agent_and_stops_a_run() {
    let project = misspelt_policy();
    let found = &project.json("check", 1)["diagnostics"][0];
    assert_eq!([&found["file"], &found["notes"][0]["file"]], ["policies/refunds.rego", "support.agent"]);
    project.belay("run support.agent").exits(2).says("did you mean `amount`?");
}

#[test]
fn agents_that_share_a_policy_pass_together_and_alone() {
    let project = Project::new();
    for name in ["pay", "mail"] {
        let agent = format!(
            "belay 1\nagent a {{\npolicy \"../rules\"\n/// Does it.\naction {name}() {{ effect write; via host }}\n}}"
        );
        project.write(&format!("{name}/a.agent"), agent);
    }
    let rules = "package belay.call\nask contains \"sure\" if input.action.name in {\"pay\", \"mail\"}";
    project.write("rules/r.rego", rules);
    for line in ["check --deny-warnings", "check pay/a.agent", "build mail/a.agent"] {
        project.belay(line).exits(0);
    }
    project.write("rules/r.rego", rules.replace("mail", "mial"));
    let found = project.json("check", 1)["diagnostics"].take();
    assert_eq!((found.as_array().unwrap().len(), &found[0]["help"]), (1, &json!("did you mean `mail`?")));
}

#[test]
fn levels_turn_a_code_down_or_up() {
    let project = Project::new();
    project.write("a.agent", "belay 1\nagent a {\nfact spare: int\n}");
    project.belay("check").exits(0).says("1 warning");
    project.belay("check --deny-warnings").exits(1);
    project.write("belay.toml", "[lints]\nunused-fact = \"deny\"").belay("check").exits(1).says("error[unused-fact]");
    project.belay("build a.agent").exits(0);
    project.write("belay.toml", "[lints]\nunused-fact = \"allow\"").belay("check --deny-warnings").exits(0);
    project.write("belay.toml", "[lints]\nunused_fact = \"allow\"");
    project.belay("check").exits(2).says("belay.toml:2:1: there is no lint `unused_fact`; did you mean `unused-fact`?");
    project.write("belay.toml", "[lints]\nsyntax = \"allow\"").belay("check").exits(2).says("always an error");
}

#[test]
fn fixes_keep_the_encoding_and_every_other_byte() {
    let before = "belay 1\r\nagent 顾问 {\r\n  input 峰值：int\n  /// 没用\r\n  fact spare: int\r\n  input low: Int // 注释：\r\n  goal “够（快）” { 快: 峰值 < lwo }\r\n}";
    let safe = "belay 1\r\nagent 顾问 {\r\n  input 峰值: int\n  /// 没用\r\n  fact spare: int\r\n  input low: int // 注释：\r\n  goal \"够（快）\" { 快: 峰值 < lwo }\r\n}";
    let guessed = safe.replace("lwo", "low").replace("  /// 没用\r\n  fact spare: int\r\n", "");
    let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for save in [|text: &str| text.as_bytes().to_vec(), utf16] {
        let project = Project::new();
        project.write("a.agent", save(before)).belay("check --fix").exits(1).says("3 fixed");
        assert_eq!(std::fs::read(project.path("a.agent")).unwrap(), save(safe));
        project.belay("check --unsafe-fixes --deny-warnings").exits(0);
        assert_eq!(std::fs::read(project.path("a.agent")).unwrap(), save(&guessed));
    }
}

#[test]
fn explain_knows_codes_and_ready_made_policies() {
    let project = Project::new();
    project.belay("explain ungated-write").exits(0).says("+ effect write; requires");
    project.belay("explain std:hours").exits(0).says("Asia/Shanghai");
    project.belay("explain ungated-wirte").exits(2).says("did you mean `ungated-write`?");
    assert_eq!(project.json("explain", 0)["codes"].as_array().unwrap().len(), 29 + 10);
}

#[test]
#[ignore = "needs opa"]
fn opa_finds_a_misspelt_field_with_the_exported_schema() {
    let passes = |project: Project| {
        project.belay("schema -o schemas").exits(0);
        let mut opa = std::process::Command::new("opa");
        opa.args(["check", "--strict", "--schema", "schemas/call.json", "policies"]).current_dir(project.path(""));
        opa.output().unwrap().status.success()
    };
    assert_eq!(
        [Project::example("support"), Project::example("airline"), misspelt_policy()].map(passes),
        [true, true, false]
    );
}

#[test]
fn the_exported_schema_admits_what_the_gate_is_given() {
    let project = Project::example("cache-advisor");
    let show = "package belay.call\nwarn contains json.marshal(input) if true";
    project.write("policies/show.rego", show);
    project.belay("run cache.agent --input service=orders --input budget=900 --fact sale_qps=150000").exits(0);
    let shown = project.json("show last", 0);
    let warnings = shown["events"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|record| record["event"]["verdict"]["warn"][0]["rule"].as_str());
    let mut inputs: Vec<Json> = warnings.map(|text| serde_json::from_str(text).unwrap()).collect();
    let schema = jsonschema::validator_for(&project.belay("schema --stage call").json()).unwrap();
    inputs.iter().for_each(|input| schema.validate(input).unwrap());
    inputs[0]["args"] = json!({ "cache": "memcached" });
    assert!(!schema.is_valid(&inputs[0]));
}

#[test]
fn a_ready_made_policy_binds_a_run_and_a_built_file() {
    let project = Project::with_action("url: string = text", "effect write; via eval 1");
    project.write(
        "a.agent",
        project.read("a.agent").replace("agent a {", "agent a {\npolicy \"std:hosts\", \"settings\""),
    );
    project.write("settings/data.yaml", "std:\n  hosts:\n    arguments: [url]\n    allow: [example.com]\n");
    project.belay("build a.agent -o a.json").exits(0);
    for file in ["a.agent", "a.json"] {
        project.belay(&format!("run {file} --input text=https://example.com/a")).exits(0);
        project.belay(&format!("run {file} --input text=https://example.org/a")).exits(1).says("host_not_allowed");
    }
}
