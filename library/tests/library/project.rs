//! Opening a project, and what can be done with one.

use std::path::{Path, PathBuf};

use belay::audit::AuditOptions;
use belay::eval::{EvalOptions, Metric};
use belay::gate::{ToolCall, Turn};
use belay::test::TestOptions;
use belay::{Agent, Answer, Config, Error, Program, Project, Request, Ruling, Runtime, Status, Store};
use serde_json::json;

fn example(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples").join(name)
}

#[tokio::test]
async fn a_new_project_checks_tests_runs_and_replays() {
    let folder = tempfile::tempdir().unwrap();
    belay::init(folder.path()).unwrap();
    let project = Project::open(folder.path()).unwrap().without_models();
    assert!(project.check().unwrap().diagnostics.is_empty());
    assert!(project.check_format().unwrap().changed.is_empty());

    let mut seen = 0;
    let options = TestOptions { runs: Some(20), ..TestOptions::default() };
    let tests = project.test_with_progress(&options, |_| seen += 1).unwrap();
    assert_eq!((tests.failed(), tests.tests.len()), (0, seen));

    let runtime = project.runtime(Store::in_memory().unwrap()).unwrap();
    let report = runtime.run(&project.agent(None).unwrap(), Request::new()).await.unwrap();
    assert_eq!(report.status, Status::Finished);
    assert!(belay::runs::replay(runtime.store(), "last").unwrap().differences.unwrap().is_empty());
}

#[test]
fn a_compile_error_carries_its_diagnostics_and_a_check_returns_them() {
    let folder = tempfile::tempdir().unwrap();
    assert!(matches!(Project::open(folder.path()), Err(Error::NoAgentFile { .. })));
    std::fs::write(folder.path().join("a.agent"), "belay 1\nagent a {\n  goal \"g\" { done: known(nothing) }\n}\n")
        .unwrap();
    let project = Project::open(folder.path()).unwrap();

    let error = project.agent(None).err().unwrap();
    let [diagnostic] = error.diagnostics() else { panic!("{error}") };
    assert_eq!((diagnostic.code(), diagnostic.line_column().0), ("unknown-name", 3));
    assert_eq!(project.check().unwrap().errors(), 1);
}

#[tokio::test]
async fn a_built_program_runs_with_host_functions_and_resumes() {
    let built = Project::open(example("embed")).unwrap().build().unwrap().to_json();
    let agent = Agent::new(Program::from_json(&built).unwrap(), None).unwrap().in_folder(example("embed"));
    let runtime = Runtime::new(Config::default(), Store::in_memory().unwrap())
        .with_action("count_stock", |_| async { Ok(json!(20)) })
        .with_action("order", |_| async { Ok(json!({ "id": "PO-1" })) });

    let request = Request::new().input("product", "rope").input("target", json!(100));
    let report = runtime.run(&agent, request).await.unwrap();
    assert_eq!(report.status, Status::Waiting);
    assert_eq!(runtime.resume(&report.run, [Answer::Approve]).await.unwrap().status, Status::Finished);
}

#[test]
fn the_gate_judges_a_call_on_what_came_before_it() {
    let gate = Project::open(example("support")).unwrap().gate(None).unwrap();
    let customer = ToolCall::new("find_customer", json!({ "email": "a" }));
    let order = ToolCall::new("get_order", json!({ "id": "A-1" }));
    let mut history = vec![
        Turn::User("I was overcharged".into()),
        Turn::Call(customer.returned(json!({ "id": "C", "orders": ["A-1"] }))),
        Turn::Call(order.clone().returned(json!({ "id": "A-1", "status": "delivered", "paid": 80 }))),
    ];
    let decide = |history: &[Turn], amount: u32| {
        gate.decide(&Request::new(), history, &ToolCall::new("refund", json!({ "order_id": "A-1", "amount": amount })))
    };
    assert_eq!(decide(&[], 40).unwrap().ruling(), Ruling::Deny);
    assert_eq!(decide(&history, 40).unwrap().ruling(), Ruling::Ask);
    assert_eq!(Vec::from_iter(decide(&history, 90).unwrap().rules()), ["refund_cap"]);

    history[2] = Turn::Call(order.returned(json!("not an order")));
    assert!(matches!(decide(&history, 40), Err(Error::UnusableHistory { position: 2, .. })));
}

#[test]
fn an_audit_passes_only_if_it_read_everything_and_judged_something() {
    let auditor = Project::open(example("support")).unwrap().auditor(AuditOptions::default()).unwrap();
    let passes = |log: &str| auditor.log(log.as_bytes()).finish().unwrap().passed();
    let allowed = r#"[{"role": "assistant", "function_call": {"name": "find_customer", "arguments": {"email": "a"}}}]"#;
    assert!(passes(allowed));
    assert!(!passes(&format!("{allowed}\nnot JSON")));
    assert!(!passes(r#"[{"role": "user", "content": "Hello"}]"#));
    assert!(!passes(""));
}

#[tokio::test]
async fn an_evaluation_can_be_spawned_and_gives_its_metrics() {
    let project = Project::open(example("cache-advisor")).unwrap().without_models();
    let cases = example("cache-advisor/cases.jsonl");
    let task = tokio::spawn(async move { project.evaluate(cases, &EvalOptions::default()).await });
    let evaluation = task.await.unwrap().unwrap();
    assert!(evaluation.passed());
    assert_eq!(evaluation.metrics.get(Metric::TaskSuccess), Some(1.0));
}

#[test]
fn the_gates_messages_do_not_show_a_hidden_fact() {
    let folder = tempfile::tempdir().unwrap();
    let agent = r#"belay 1
agent a {
  policy "p.rego"
  fact floor: number { hidden }
  action read_floor() -> number { effect read; via host; provides floor = result }
  action offer(price: number) { effect write; via host }
}"#;
    let rule = r#"package belay.call
deny contains sprintf("the floor is %v", [input.facts.floor]) if {
    input.action.name == "offer"
    input.args.price < input.facts.floor
}"#;
    std::fs::write(folder.path().join("a.agent"), agent).unwrap();
    std::fs::write(folder.path().join("p.rego"), rule).unwrap();
    let gate = Project::open(folder.path()).unwrap().gate(None).unwrap();

    let request = Request::new().fact("floor", json!(48213));
    let verdict = gate.decide(&request, &[], &ToolCall::new("offer", json!({ "price": 5 }))).unwrap();
    let said = format!("{verdict:?}");
    assert!(said.contains("the floor is") && !said.contains("48213"), "{said}");
}
