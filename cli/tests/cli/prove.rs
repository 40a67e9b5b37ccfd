//! `belay prove`.

use serde_json::Value as Json;

use crate::project::{Project, Ran};

fn results(report: &Json) -> Vec<&str> {
    report["results"].as_array().unwrap().iter().map(|claim| claim["result"].as_str().unwrap()).collect()
}

#[test]
#[ignore = "needs Z3"]
fn every_example_with_a_write_proves_its_lines() {
    let names =
        ["airline", "data-cleaning", "embed", "inbox", "notes", "on-call", "retail", "support", "support-ticket"];
    for name in names {
        let report = Project::example(name).json("prove --timeout 5m", 0);
        assert!(!results(&report).is_empty() && report["findings"] == serde_json::json!([]), "{name}: {report}");
    }
}

#[test]
#[ignore = "needs Z3"]
fn a_refutation_is_a_test_that_fails_and_each_format_reports_it() {
    let project = Project::example("support");
    let leaky =
        project.read("support.agent").replacen("args.amount <= order.paid", "args.amount <= order.paid + 0.01", 1);
    let line = leaky.lines().position(|line| line.contains("always on refund: args.order_id")).unwrap() + 1;
    let report = project.write("support.agent", &leaky).json("prove --junit junit.xml", 1);
    assert_eq!(
        (results(&report), &report["results"][0]["line"]),
        (vec!["refuted", "proved", "proved", "proved"], &line.into())
    );
    assert!(project.read("junit.xml").contains("<testsuites tests=\"4\" failures=\"1\""));
    let sarif = project.belay("prove --format sarif").exits(1).json();
    assert_eq!(sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["region"]["startLine"], line);

    project.write("support.agent", format!("{leaky}\n{}", report["results"][0]["counterexample"].as_str().unwrap()));
    project.belay("fmt --check").exits(0);
    project.belay("test -k refuted").exits(1).says("at the call refund");
    project.write("support.agent", project.read("support.agent").replace(" + 0.01", ""));
    project.belay("test -k refuted").exits(0);
}

#[test]
#[ignore = "needs Z3"]
fn a_policy_push_is_compared_in_both_directions() {
    let project = Project::example("support");
    let rules = project.read("policies/refunds.rego");
    let push = |rules: &str, limit: u32, code| {
        project
            .write("next/refunds.rego", rules)
            .write("next/data.json", format!("{{\"limits\": {{\"refund\": {limit}}}}}"));
        project.json("prove --against next", code)
    };
    assert_eq!(
        results(&push(&rules.replace("amount > data.limits.refund", "amount - data.limits.refund > 0"), 200, 0)),
        ["proved"; 2]
    );
    assert_eq!(results(&push(&rules, 100, 1)), ["proved", "refuted"]);
    let raised = push(&rules, 201, 1);
    assert!(!raised.to_string().contains("\\u000"), "an example is made of plain text: {raised}");
    let amount = raised["results"][0]["call"]["args"]["amount"].as_f64().unwrap();
    assert!(results(&raised) == ["refuted", "proved"] && amount > 200.0 && amount <= 201.0, "{raised}");
    assert_eq!(results(&push(&rules[..rules.find("\nask ").unwrap()], 200, 1)), ["refuted", "proved"]);

    project.write("next/finish.rego", "package belay.finish\n\ndeny contains \"no\" if input.output.refund == \"\"\n");
    assert_eq!(results(&push(&rules, 200, 1)), ["proved", "unknown"]);
}

#[test]
#[ignore = "needs Z3"]
fn what_can_never_happen_is_reported() {
    let project = Project::example("support");
    let more = "\ndeny contains \"debt\" if {\n\tinput.action.name == \"refund\"\n\tinput.args.amount < 0\n}\n\n\
                deny contains \"all\" if {\n\tinput.action.name == \"refund\"\n\tinput.args.amount > 0\n}\n";
    let report = project.write("policies/refunds.rego", project.read("policies/refunds.rego") + more).json("prove", 1);
    let kinds =
        Vec::from_iter(report["findings"].as_array().unwrap().iter().map(|each| each["kind"].as_str().unwrap()));
    assert_eq!(kinds, ["action-never-allowed", "goal-never-holds", "rule-never-fires"], "{report}");
    assert!(report["results"][0]["result"] == "unknown" && report["results"][0]["vacuous"] == true, "{report}");
}

#[test]
#[ignore = "needs Z3"]
fn arithmetic_that_is_too_hard_ends_as_unknown() {
    let cubes = "args.x * args.x * args.x + args.y * args.y * args.y != args.z * args.z * args.z";
    let action = "action act(x: int(1..), y: int(1..), z: int(1..)) { effect write; via host }";
    let source =
        format!("belay 1\nagent a {{\n{action}\n}}\ntest \"t\" {{\nagainst any model\nalways on act: {cubes}\n}}");
    Project::new().write("a.agent", source).belay("prove --timeout 3").exits(1).says("UNKNOWN").says("not linear");
}

/// With nothing on the PATH but a `z3` that runs this script, if there is one.
#[cfg(unix)]
fn with_solver(script: Option<&str>) -> Ran {
    use std::os::unix::fs::PermissionsExt;
    let project = Project::example("support");
    if let Some(script) = script {
        project.write("bin/z3", format!("#!/bin/sh\n{script}\n"));
        std::fs::set_permissions(project.path("bin/z3"), std::fs::Permissions::from_mode(0o755)).unwrap();
    }
    let output = project.command(&["prove", "--timeout", "2s"]).env("PATH", project.path("bin")).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
}

#[test]
#[cfg(unix)]
fn a_solver_that_is_missing_old_or_broken_proves_nothing() {
    let version = |number| format!("echo '(:version \"{number}\")'; echo end-of-reply");
    let listens = "while read -r line; do :; done";
    with_solver(None).exits(2).says("pip install z3-solver");
    with_solver(Some("exit 1")).exits(2).says("does not work as Z3 does");
    with_solver(Some(&format!("{}; {listens}", version("4.8.7")))).exits(2).says("is Z3 4.8.7, and proofs need 4.8.12");
    for fault in [listens, "kill -9 $$", "echo '(error \"no\")'; echo unsat; echo end-of-reply"] {
        with_solver(Some(&format!("{}; {fault}", version("4.13.0")))).exits(1).says("\n4 unknown");
    }
}

#[test]
fn a_line_may_speak_of_approvals_origins_and_ledgers_only_in_a_test() {
    let project = Project::example("inbox");
    let tests = project.read("tests.agent");
    let paying =
        |line: &str| tests.replacen("  stub pay => {}\n", &format!("  stub pay => {{}}\n  always {line}\n"), 1);
    for (line, code) in [
        ("paid <= 300", 0),
        ("paid < 300", 1),
        ("on pay: paid == 0 and trusted(args.iban)", 0),
        ("on pay: approved()", 1),
    ] {
        project.write("tests.agent", paying(line)).belay("test -k more --runs 1").exits(code);
    }
    let confirming = tests.replacen("  reject\n  expect called(send) == 0", "  always on send: LINE\n  approve", 1);
    for (line, code) in [("confirmed() and untrusted(args.to)", 0), ("trusted(args.to) or approved()", 1)] {
        project.write("tests.agent", confirming.replace("LINE", line)).belay("test -k orders").exits(code);
    }
    let guarded = project.read("inbox.agent").replace("count(args.to) <= 5", "approved()");
    project.write("inbox.agent", guarded).belay("check").exits(1).says("`approved` cannot be used here");
}
