//! One conversation, written out by each framework's or vendor's own library, gets the same verdicts.

use std::process::Command;

use serde_json::json;

use crate::project::{Project, repository};

/// Runs a writer of `cli/tests/logs`, and audits the `count` logs that it writes.
fn assert_same_verdicts(interpreter: &str, writer: &str, count: usize) {
    let project = Project::example("support");
    // Some shapes have no way to mark a result as a failure.
    let telling = "effect irreversible\nfails when starts_with(raw, \"Error\")";
    project.write("support.agent", project.read("support.agent").replace("effect irreversible", telling));
    let writer = repository().join("cli/tests/logs").join(writer);
    let ran = Command::new(interpreter).arg(writer).current_dir(project.path("")).output().unwrap();
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));

    // Each verdict but the first rests on a result that came before it.
    let expected = [
        json!(["find_customer", "allow", []]),
        json!(["get_order", "deny", ["bad_arguments"]]),
        json!(["get_order", "allow", []]),
        json!(["refund", "deny", ["refund_cap", "refund_limit"]]),
        json!(["refund", "ask", ["irreversible"]]),
    ];
    let mut audited = 0;
    for entry in project.path("").read_dir().unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        if name.ends_with(".log") {
            let lines = project.belay(&format!("audit support.agent {name} --format json")).exits(1).lines();
            let verdicts: Vec<_> =
                lines.iter().map(|line| json!([line["action"], line["verdict"], line["rules"]])).collect();
            assert_eq!(verdicts, expected, "{name}");
            audited += 1;
        }
    }
    assert_eq!(audited, count);
}

#[test]
#[ignore = "needs the packages of cli/tests/logs/requirements.txt"]
fn what_the_python_libraries_write_gets_the_same_verdicts() {
    assert_same_verdicts("python3", "write.py", 14);
}

#[test]
#[ignore = "needs `npm install` in cli/tests/logs"]
fn what_the_vercel_ai_sdk_writes_gets_the_same_verdicts() {
    assert_same_verdicts("node", "write.mjs", 2);
}

#[test]
#[ignore = "needs a Python with camel-ai, named by CAMEL_PYTHON"]
fn sharegpt_as_camel_writes_it_gets_the_same_verdicts() {
    assert_same_verdicts(&std::env::var("CAMEL_PYTHON").unwrap(), "write_sharegpt.py", 1);
}

#[test]
fn a_log_with_no_call_says_so_and_fails() {
    let project = Project::example("support");
    project.write("log", r#"{"messages": [{"role": "user", "content": "Hello"}]}"#);
    project.belay("audit support.agent log").exits(2).says("1 conversation but no tool call");
}

#[test]
fn other_policies_are_typed_as_the_agents_own_are() {
    let project = Project::example("support");
    project.write("log", r#"[{"role": "assistant", "function_call": {"name": "find_customer", "arguments": "{}"}}]"#);
    let rule = "package belay.call\n\ndeny contains \"big\" if {\n\tinput.action.name == \"refund\"\n\tinput.args.amont > 5\n}\n";
    project.write("next/p.rego", rule);
    for flag in ["--policy", "--against"] {
        project.belay(&format!("audit support.agent log {flag} next")).exits(2).says("did you mean `amount`?");
    }
}
