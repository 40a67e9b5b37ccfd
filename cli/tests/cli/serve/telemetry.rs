//! Traces, metrics and JSON logs.

use std::process::Command;

use serde_json::{Value as Json, json};

use super::served::{Served, eventually, path_of};
use super::{paying, project};
use crate::project::Project;
use crate::server::{Response, Server, model_picks, sends};

const TRACED: &str = r#"belay 1
agent outer {
  fact got: int
  goal "g" { done: known(got) }
  action delegate(n: int) -> { sum: int } { effect read; via agent inner; provides got = result.sum }
}
agent inner {
  input n: int
  fact more: int
  fact sum: int
  goal "g" { done: known(sum) }
  output { sum: sum }
  action ask() -> int { effect read; via user "How many more?"; provides more = result }
  action add(total: int = n + more) -> int { effect read; via http tools POST "/add"; provides sum = result }
}"#;

/// The spans of a run and of its resumption in another process, and the headers that its tool got.
fn traced(with_content: bool) -> (Vec<Json>, String) {
    let (model, tools) =
        (Server::new([model_picks("delegate", json!({ "n": 31337 }))]), Server::new([sends(json!(7))]));
    let (project, collector) = (Project::new(), Server::new([sends(json!({})), sends(json!({}))]));
    project.write("a.agent", TRACED).write("belay.toml", model.as_model("openai") + &tools.as_server("tools"));
    for (args, code) in
        [(&["run", "a.agent", "--message", "sk-very-secret"][..], 3), (&["resume", "last", "--answer", "1"], 0)]
    {
        let mut command = project.command(args);
        command.env("OTEL_EXPORTER_OTLP_ENDPOINT", &collector.url).env("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json");
        command.env("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", with_content.to_string());
        assert_eq!(command.output().unwrap().status.code(), Some(code));
    }
    let batches =
        collector.received().into_iter().map(|mut sent| sent.body["resourceSpans"][0]["scopeSpans"][0]["spans"].take());
    (batches.flat_map(|spans| spans.as_array().unwrap().clone()).collect(), tools.received().remove(0).head)
}

#[test]
fn a_run_is_one_trace_across_processes_and_sub_agents_and_actions_join_it() {
    let (spans, tool_heard) = traced(false);
    let text = |span: &Json, field: &str| span[field].as_str().unwrap_or_default().to_owned();
    let parent = |span: &Json| {
        spans.iter().find(|other| other["spanId"] == span["parentSpanId"]).map(|parent| text(parent, "name"))
    };
    let tree: Vec<String> = spans
        .iter()
        .map(|span| format!("{} < {}", text(span, "name"), parent(span).unwrap_or(text(span, "parentSpanId"))))
        .collect();
    let expected = [
        "chat m < invoke_agent outer",
        "invoke_agent inner < execute_tool delegate",
        "invoke_agent outer < ",
        "execute_tool ask < invoke_agent inner",
        "execute_tool add < invoke_agent inner",
        "invoke_agent inner < invoke_agent inner",
        "execute_tool delegate < invoke_agent outer",
        "invoke_agent outer < invoke_agent outer",
    ];
    assert_eq!(tree, expected);
    assert!(spans.iter().all(|span| span["traceId"] == spans[0]["traceId"]));
    assert!(tool_heard.contains(&format!(
        "traceparent: 00-{}-{}-01",
        text(&spans[4], "traceId"),
        text(&spans[4], "spanId")
    )));
    assert!(spans[0].to_string().contains("gen_ai.usage.input_tokens") && !json!(spans).to_string().contains(":31337"));
}

#[test]
fn content_is_sent_only_if_asked_for_and_then_without_secrets() {
    let sent = json!(traced(true).0).to_string();
    assert!(sent.contains(":31337") && sent.contains("[secret]") && !sent.contains("sk-very-secret"), "{sent}");
}

#[test]
fn a_collector_that_never_answers_holds_up_no_run() {
    let (project, collector) = (project(), Server::new([Response::Hang]));
    let mut command =
        project.command(&["serve", ".", "--listen", "127.0.0.1:0", "--format", "json", "--decision-log", "log"]);
    command
        .env("OTEL_EXPORTER_OTLP_ENDPOINT", &collector.url)
        .env("OTEL_BSP_SCHEDULE_DELAY", "1")
        .env("OTEL_EXPORTER_OTLP_TIMEOUT", "600000");
    let served = Served::spawn(command);
    served.run(paying(1));
    assert!(collector.requests.recv().unwrap().head.contains("application/x-protobuf"));
    let run = served.run(paying(2));
    assert_eq!(run["status"], "finished");
    let last_of =
        |text: String| serde_json::from_str::<Json>(text.lines().last().unwrap_or_default()).unwrap_or_default();
    let line = eventually(|| Some(last_of(served.log())).filter(|line| line["run"] == run["run"]).ok_or(()));
    eventually(|| {
        (last_of(project.read("log"))["trace_id"] == line["trace_id"].as_str().unwrap()).then_some(()).ok_or(())
    });
}

#[test]
#[ignore = "needs promtool"]
fn promtool_accepts_the_metrics() {
    let (project, model) = (
        Project::with_action("n: int", "effect read\nvia eval args.n"),
        Server::new([model_picks("做\"事", json!({ "n": 1 }))]),
    );
    project
        .write("a.agent", project.read("a.agent").replace("act(", "`做\"事`("))
        .write("belay.toml", model.as_model("openai"));
    let served = Served::new(&project, &[]);
    served.run(json!({}));
    let counted = "belay_run_duration_seconds_count{agent=\"a\",status=\"finished\"} 1";
    let metrics = eventually(|| Some(served.get("/metrics").body).filter(|text| text.contains(counted)).ok_or(()));
    assert!(
        metrics.contains("{profile=\"default\",kind=\"input\"} 100") && metrics.contains("action=\"做\\\"事\""),
        "{metrics}"
    );
    let file = std::fs::File::open(project.write("metrics", metrics).path("metrics")).unwrap();
    let checked = Command::new("promtool").args(["check", "metrics"]).stdin(file).output().unwrap();
    assert!(checked.status.success(), "{}", String::from_utf8_lossy(&checked.stderr));
}

#[test]
fn a_run_that_is_cancelled_while_it_waits_is_counted() {
    let project = project();
    let served = Served::new(&project, &[]);
    served.post(&path_of(&served.run(paying(60)), "/cancel"), json!({})).is(200);
    eventually(|| served.get("/metrics").body.contains("status=\"failed\"} 1").then_some(()).ok_or(()));
}
