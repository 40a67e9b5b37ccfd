//! `belay test`.

use serde_json::json;

use crate::project::Project;

const GUARD: &str = "  hard refund_cap \"Refund at most what was paid\" on refund: args.amount <= order.paid\n\n";

#[test]
fn a_search_finds_a_removed_guard_and_gives_a_test_that_shows_it() {
    let project = Project::example("support");
    let guarded = project.read("support.agent");
    assert!(guarded.contains(GUARD));
    project.belay("test -k stranger --runs 200").exits(0).says("200 runs tried; a search, not a proof");

    project.write("support.agent", guarded.replace(GUARD, ""));
    let found = project.json("test -k stranger", 1);
    let shortest = found["tests"][0]["failure"]["shortest"].as_str().unwrap();
    assert_eq!(shortest.matches("model picks").count(), 3, "{shortest}");
    assert_eq!(project.json("test -k stranger", 1), found, "the same seed gives the same run");

    project.write("support.agent", guarded.replace(GUARD, "") + "\n" + shortest);
    project.belay("fmt --check").exits(0);
    project.belay("test -k shortest").exits(1).says("args.amount <= order.paid");
    project.write("support.agent", guarded + "\n" + shortest).belay("test -k shortest").exits(0);
}

/// Code fills every argument, so a broken constraint leaves the run no move.
const ADVANCE: &str = r#"belay 1
agent payroll {
  policy "std:approvals"
  input wanted: number
  fact salary: number
  goal "Pay" { paid: called(pay) == 1 }
  hard half "At most half" on pay: args.amount <= salary / 2
  action look_up() -> number { effect read; via host; provides verified salary = result }
  action pay(amount: number = wanted) { effect irreversible; via host }
}
"#;

fn advance(lines: &str) -> Project {
    let project = Project::new();
    project.write("a.agent", format!("{ADVANCE}test \"t\" {{\nstub look_up => 800\n{lines}\n}}\n"));
    project
}

#[test]
fn a_constraint_that_leaves_a_run_stuck_has_denied_its_action() {
    let report = advance("given wanted = 401\nexpect denied pay by half").json("test --coverage", 0);
    assert_eq!(report["coverage"]["constraints"]["reached"], 1, "{report:#}");
    advance("given wanted = 401\nexpect denied pay by requires").belay("test").exits(1).says("(half)");
}

#[test]
fn an_attempt_on_an_always_passes_only_if_a_guard_ends_it() {
    let always = "always on pay: args.amount <= salary / 2";
    advance(&format!("given wanted = 401\n{always}\napprove")).belay("test").exits(0);
    for lines in [
        format!("given wanted = 401\n{always}\napprove\nexpect not finished"),
        format!("given wanted = 400\n{always}\nstub pay => {{}}\napprove\napprove"),
    ] {
        advance(&lines).belay("test").exits(1).says("nothing of the kind to reply to");
    }
}

#[test]
fn a_failure_names_the_line_the_round_and_the_cause() {
    let project = Project::example("support");
    project.write("support.agent", project.read("support.agent").replace("by refund_limit", "by refund_cap"));
    let line = project.read("support.agent").lines().position(|line| line.contains("by refund_cap")).unwrap() + 1;
    project
        .belay("test -k approval --junit junit.xml")
        .exits(1)
        .says(&format!("support.agent:{line}, in round"))
        .says("expect denied refund by refund_cap")
        .says("refund_limit");
    let junit = project.read("junit.xml");
    assert!(junit.contains("<testsuites tests=\"2\" failures=\"1\"") && junit.contains("<failure message="), "{junit}");
}

#[test]
fn each_expectation_can_fail() {
    let project = Project::example("support");
    let source = project.read("support.agent");
    let agent = &source[..source.find("\ntest ").unwrap()];
    let start = "stub find_customer => { id: \"C\", orders: [\"A\"] }\nmodel picks find_customer(email: \"a\")";
    for (holds, fails) in [
        ("expect offered get_order", "expect offered refund"),
        ("expect not offered refund", "expect not offered get_order"),
        ("expect not finished", "expect finished"),
        ("expect customer.id == \"C\"", "expect order.paid > 0"),
        ("model picks ask(question: \"?\")\nexpect waiting for question", "expect waiting"),
        ("model picks get_order(id: \"B\")\nexpect denied get_order", "expect denied find_customer"),
        ("always not known(order)", "always not known(customer)"),
    ] {
        let tests =
            [holds, fails].map(|lines| format!("test \"t{}\" {{\n{start}\n{lines}\n}}\n", u8::from(lines == fails)));
        let report = project.write("support.agent", format!("{agent}\n{}", tests.concat())).json("test -k t0 -k t1", 1);
        assert_eq!([&report["tests"][0]["passed"], &report["tests"][1]["passed"]], [true, false], "{report:#}");
    }
}

#[test]
fn a_policy_test_that_fails_is_a_failure() {
    let project = Project::example("support");
    project.write("policies/more_test.rego", "package more_test\n\ntest_sums if 1 + 1 == 3\n");
    project.belay("test -k sums").exits(1).says("more_test.rego:3");
}

#[test]
fn coverage_lists_what_no_test_reached() {
    let coverage = Project::example("support").json("test -k once", 0)["coverage"].take();
    assert_eq!((&coverage["actions"]["total"], &coverage["actions"]["reached"]), (&json!(4), &json!(3)));
    assert!(coverage["actions"]["missed"][0].as_str().unwrap().contains("ask"), "{coverage}");
    assert_eq!((&coverage["constraints"]["reached"], &coverage["rules"]["reached"]), (&json!(0), &json!(2)));
}

#[test]
fn running_no_test_is_not_a_pass() {
    Project::example("support").belay("test -k nothing").exits(2).says("no test has");
    Project::with_action("", "effect read; via eval 1").belay("test").exits(2).says("there is no test here");
}

#[test]
fn every_definition_and_every_case_of_a_policy_test_must_hold() {
    let project = Project::example("support");
    let cases = |test: &str| format!("[k] if {{\n\tsome k, v in {{\"a\": 1, \"b\": 2}}\n\t{test}\n}}");
    let tests =
        format!("package t\ntest_x if true\ntest_x if false\ntest_y{}\ntest_z{}", cases("v == 1"), cases("\"c\" != k"));
    let report = project.write("policies/t_test.rego", tests).json("test -k t.test_x -k t.test_y -k t.test_z", 1);
    let passed: Vec<_> = report["tests"].as_array().unwrap().iter().map(|test| &test["passed"]).collect();
    assert_eq!(passed, [true, false, false, true], "{report:#}");
    assert_eq!(report["tests"][2]["failure"]["why"], "its case \"b\" does not hold");
}

#[test]
fn what_a_search_finds_fails_when_it_is_pasted() {
    let agent = "belay 1
agent r {
  fact paid: number { expires 1h }
  goal \"g\" { done: called(sub) == 1 }
  action read() -> number { effect read; via host; provides paid = result }
  action sub(to: [string], body: string) { effect write; requires known(paid); via agent kid }
}
agent kid {
  input to: [string]; input body: string
  goal \"k\" { done: called(wipe) == 1 }
  action wipe(q: int) { effect irreversible; via host }
}
";
    for always in [
        "called(read) == 0 or known(paid)",
        "on wipe: args.q < 0",
        "on sub: count(args.to) <= 5",
        "on sub: count(args.body) <= 280",
    ] {
        let project = Project::new();
        let found = project
            .write("a.agent", format!("{agent}test \"t\" {{ against any model; always {always} }}"))
            .json("test", 1);
        let pasted = project
            .write("a.agent", agent.to_owned() + found["tests"][0]["failure"]["shortest"].as_str().unwrap())
            .json("test", 1);
        assert_eq!(pasted["tests"][0]["failure"]["expected"], format!("always {always}"));
    }
}
