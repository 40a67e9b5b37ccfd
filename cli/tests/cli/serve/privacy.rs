//! What one caller can learn of, or borrow from, another.

use serde_json::{Value as Json, json};

use super::auth::with_tokens;
use super::served::{Served, approval_of, eventually, path_of};
use crate::project::Project;
use crate::server::{Server, model_picks, model_says, sends};

const SCORE: &str = "87654321";

const DESK: &str = r#"belay 1
agent desk {
  policy "rules.rego"
  fact score: int { hidden }
  fact letter: json
  goal "Screen the customer" { screened: known(letter) }
  action screen() -> int { effect read; via eval 87654 * 1000 + 321; provides score = result }
  action file(score: int = score) { effect write; via command ["cat"]; provides letter = result }
}"#;

#[test]
fn a_hidden_value_reaches_only_an_admin_by_any_route() {
    let project = Project::new();
    project.write("a.agent", DESK);
    project.write("rules.rego", "package belay.call\nask contains \"filing\" if input.action.name == \"file\"");
    let served = with_tokens(&project, &["serve", "--format", "json"], "");
    let ana = served.by("ana").with("Idempotency-Key: k");
    let run = ana.run(json!({}));

    let mut shown = vec![run.to_string(), ana.post("/v1/runs", json!({})).body];
    shown.push(served.by("cy").get("/v1/approvals").body);
    assert!(shown[2].contains("filing") && served.by("ops").get(&path_of(&run, "")).body.contains(SCORE));
    shown.push(ana.get("/v1/runs").body);
    shown.push(served.by("cy").post(&approval_of(&run), json!({ "approve": true })).body);
    for route in ["", "/events", "/state", "/state?at=6"] {
        shown.push(ana.get(&path_of(&run, route)).body);
        assert!(route.contains('?') || served.by("ops").get(&path_of(&run, route)).body.contains(SCORE), "{route}");
    }
    shown.push(ana.with("Last-Event-ID: 7").get(&path_of(&run, "/events")).body);
    shown.push(ana.post(&path_of(&run, "/answers?wait=60"), json!({ "dispute": ["score"] })).body);
    shown.extend(["/v1/runs", "/v1/policy", "/metrics"].map(|route| ana.get(route).body));
    shown.push(served.log());
    for text in shown {
        assert!(!text.contains(SCORE), "{text}");
    }

    let found = |by: &str, words: &str| {
        served.by(by).get(&format!("/v1/runs?q={words}")).is(200)["runs"].as_array().unwrap().len()
    };
    assert_eq!([found("ops", SCORE), found("ana", SCORE), found("ana", "desk")], [1, 0, 1]);
}

#[test]
fn a_decisions_findings_quote_no_hidden_value() {
    let rules = r#"package belay.call
deny contains sprintf("score of %v", [input.facts.score]) if input.action.name == "file"
warn contains {"rule": "risky", "message": sprintf("%v is high", [input.facts.score])} if input.action.name == "file"
"#;
    let project = Project::new();
    let served = Served::new(project.write("a.agent", DESK).write("rules.rego", rules), &[]);
    let question = json!({ "action": "file", "args": { "score": 87_654_321 }, "facts": { "score": 87_654_321 } });
    let decision = served.post("/v1/decide", question).is(200).to_string();
    assert!(decision.contains("score of") && decision.contains("is high") && !decision.contains(SCORE), "{decision}");
}

#[test]
fn a_hidden_value_is_in_no_trace() {
    let (project, collector) = (Project::new(), Server::new([sends(json!({}))]));
    project.write("a.agent", DESK.replace("policy \"rules.rego\"", ""));
    let mut command = project.command(&["run", "a.agent"]);
    command.env("OTEL_EXPORTER_OTLP_ENDPOINT", &collector.url).env("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json");
    command.env("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true");
    assert!(command.output().unwrap().status.success());
    let spans = collector.requests.recv().unwrap().body.to_string();
    assert!(spans.contains("gen_ai.tool.call.arguments") && !spans.contains(SCORE), "{spans}");
}

const SHARING: &str = r#"belay 1
agent a {
  fact city: string
  fact price: int { expires 1h }
  fact pick: int
  goal "g" { done: known(city) and known(price) and known(pick) }
  action locate() -> string { effect read; via eval "Oslo"; provides verified city = result }
  action quote() -> int { effect read; requires known(city); via http shop GET "/price"; provides price = result }
  action choose(n: int) { effect read; requires known(price); via model; provides pick = args.n }
  memory { remember city per principal for 90d }
}"#;

/// For two runs: whether the second recalled a fact, and how often the shop and the model were asked.
fn shared_by_two(run_twice: impl FnOnce(&Project) -> Json) -> (bool, usize, usize) {
    let shop = Server::new([sends(json!(1)), sends(json!(1))]);
    let model = Server::new((0..2).map(|_| model_picks("choose", json!({ "n": 3 }))));
    let project = Project::new();
    let config = format!("{}cache = \"1h\"\n{}[cache]\nreads = true", model.as_model("openai"), shop.as_server("shop"));
    let second = run_twice(project.write("a.agent", SHARING).write("belay.toml", config));
    assert_eq!(second["status"], "finished", "{second}");
    (second["facts"]["city"]["trust"] == "available", shop.received().len(), model.received().len())
}

#[test]
fn runs_with_no_principal_share_nothing_through_a_server_and_are_the_local_users_at_a_terminal() {
    let through = |flags: &'static [&str]| {
        move |project: &Project| {
            let served = Served::new(project, flags);
            served.run(json!({}));
            served.run(json!({}))
        }
    };
    assert_eq!(shared_by_two(through(&[])), (false, 2, 2));
    assert_eq!(shared_by_two(through(&["--principal", r#"{"id":"ana"}"#])), (true, 1, 1));
    let at_terminal = |project: &Project| {
        project.json("run a.agent", 0);
        project.json("run a.agent", 0)
    };
    assert_eq!(shared_by_two(at_terminal), (true, 1, 1));
    let after_terminal = |project: &Project| {
        project.json("run a.agent", 0);
        Served::new(project, &[]).run(json!({}))
    };
    assert_eq!(shared_by_two(after_terminal), (false, 2, 2));
}

const REFUNDS: &str = r#"belay 1
agent a {
  policy "std:roles", "policies"
  /// Refunds.
  action refund(amount: int) { effect irreversible; via command ["sh", "-c", "cat >> paid"] }
}"#;

#[test]
fn a_message_acts_with_the_present_roles_of_whoever_sent_it() {
    let turn = |amount: u32| [model_picks("refund", json!({ "amount": amount })), model_says("Done.")];
    let model = Server::new((1..=4).flat_map(turn));
    let project = Project::new();
    project.write("a.agent", REFUNDS).write("policies/data.json", r#"{"std": {"roles": {"refund": ["approver"]}}}"#);
    let served = with_tokens(&project, &["serve"], &model.as_model("openai"));
    let run = served.by("cy").run(json!({ "message": "refund 1" }));
    let paid_after = |by: &str, amount: u32| {
        let message = json!({ "message": format!("refund {amount}") });
        served.by(by).post(&path_of(&run, "/messages?wait=60"), message).is(200);
        super::payments(&project)
    };
    assert_eq!(paid_after("ops", 2), 1, "an admin borrowed the owner's role");
    assert_eq!(paid_after("cy", 3), 2);

    project.write("belay.toml", project.read("belay.toml").replace("\"approver\"", ""));
    eventually(|| (served.by("cy").get("/v1/caller").is(200)["approver"] == false).then_some(()).ok_or(()));
    assert_eq!(paid_after("cy", 4), 2, "a role that was taken away still paid");
}

#[test]
fn only_an_admin_can_supply_a_lost_writes_result() {
    let project = Project::with_action("", "effect irreversible\ntimeout 100ms\nvia command [\"sleep\", \"60\"]");
    let served = with_tokens(&project, &["serve"], "");
    let run = served.by("ana").run(json!({}));
    assert_eq!(run["waiting"]["kind"], "outcome");
    let answers = path_of(&run, "/answers?wait=60");
    let made_up = json!({ "correct": { "got": "made up" } });
    served.by("ana").post(&answers, json!({ "outcome": "done", "answer": "made up" })).is(403);
    served.by("ana").post(&answers, made_up.clone()).is(422);
    served.by("ops").post(&answers, json!({ "outcome": "done" })).is(200);
    served.by("ana").post(&answers, made_up).is(422);
    let supplied = served.by("ops").post(&answers, json!({ "correct": { "got": "R-1" } })).is(200);
    assert_eq!(supplied["output"], json!({ "got": "R-1" }));
}
