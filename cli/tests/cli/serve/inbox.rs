//! What runs ask of people, what is behind it, and what became of it.

use serde_json::{Value as Json, json};

use super::auth::with_tokens;
use super::served::{Served, approval_of, eventually, path_of};
use super::{paying, payments, project};
use crate::project::Project;
use crate::server::{Response, Server, model_picks};

const SHOP: &str = r#"belay 1
agent shop {
  policy "rules.rego"
  fact paid: int
  fact risk: int { hidden }
  fact unrelated: string
  fact receipt: string
  action read_order() -> int { effect read; via eval 80; provides paid = result; provides unrelated = "private" }
  action read_risk() -> int { effect read; via eval 87654 * 1000 + 321; provides risk = result }
  action refund(amount: int(1..), note: string, risk: int = risk) -> { id: string } {
    effect irreversible
    timeout 300ms
    via command ["sleep", "30"]
    provides receipt = result.id
  }
}"#;

fn shop(rule: &str, more: &str) -> (Project, Served) {
    let project = Project::new();
    project.write("shop.agent", SHOP).write("rules.rego", format!("package belay.call\n{rule}"));
    let served = with_tokens(&project, &["serve"], more);
    (project, served)
}

fn refunding(then: impl IntoIterator<Item = Response>) -> Server {
    let reads = ["read_order", "read_risk"].map(|read| model_picks(read, json!({})));
    Server::new(
        reads.into_iter().chain([model_picks("refund", json!({ "amount": 40, "note": "goodwill" }))]).chain(then),
    )
}

fn request(served: &Served, run: &Json) -> Json {
    served.get(&format!("/v1/inbox/{}", run["waiting"]["id"].as_str().unwrap())).is(200)
}

fn listed(served: &Served) -> Json {
    served.get("/v1/inbox").is(200)["requests"].take()
}

#[test]
fn an_approver_sees_the_facts_and_origins_behind_a_call_and_nothing_else_of_the_run() {
    let model = refunding([]);
    let (_project, served) =
        shop("ask contains \"half\" if input.args.amount * 2 >= input.facts.paid", &model.as_model("openai"));
    let run = served.by("ana").run(json!({ "message": "Refund 40 please" }));
    let seen = request(&served.by("cy"), &run);
    let arguments = seen["briefing"]["arguments"].as_array().unwrap().iter();
    let origins: Json =
        arguments.map(|each| json!([each["name"], each["origins"], each["schema"].is_object()])).collect();
    assert_eq!(origins, json!([["amount", ["user"], true], ["note", ["model"], true], ["risk", [], false]]));
    assert_eq!(
        seen["briefing"]["facts"][0],
        json!({ "fact": "paid", "value": 80, "trust": "available", "source": "read_order()" })
    );
    assert_eq!((&seen["owner"], &seen["sees_run"], &seen["refusal"]), (&json!("ana"), &json!(false), &Json::Null));
    assert!(!seen.to_string().contains("87654321") && !seen.to_string().contains("private"), "{seen}");
    assert!(request(&served.by("ops"), &run).to_string().contains("87654321"));
    assert!(request(&served.by("ana"), &run)["refusal"].is_string());
    assert_eq!([listed(&served.by("ana")), listed(&served.by("cy"))], [json!([]), json!([run["waiting"]["id"]])]);

    let ruling = json!({ "approve": true, "args": { "amount": 30 }, "reason": "As agreed" });
    served.by("cy").post(&approval_of(&run), ruling).is(200);
    let settled = request(&served.by("di"), &run);
    let [answer] = &settled["answers"].as_array().unwrap()[..] else { panic!("{settled}") };
    let told = ["said", "by", "reason", "changed"].map(|name| answer[name].clone());
    assert_eq!(
        (json!(told), &settled["is_open"]),
        (json!(["approved", "cy", "As agreed", { "amount": 30 }]), &json!(false))
    );
    assert!(!settled.to_string().contains("87654321"), "{settled}");
}

#[test]
fn an_unknown_outcome_stays_and_can_be_settled_while_the_model_is_down() {
    let project = Project::new();
    let agent = SHOP.replace("policy \"rules.rego\"", "goal \"Refund\" { done: known(receipt) and known(paid) }");
    project.write("shop.agent", agent);
    let model = Server::new([model_picks("refund", json!({ "amount": 40, "note": "n" }))]);
    let served = with_tokens(&project, &["serve"], &model.as_model("openai"));
    let (ana, ops) = (served.by("ana"), served.by("ops"));
    let run = ana.run(json!({}));
    assert_eq!(run["waiting"]["kind"], "outcome", "{run}");
    let stopped = ana.post(&path_of(&run, "/messages?wait=60"), json!({ "message": "Any news?" })).is(200);
    assert_eq!((&stopped["status"], listed(&ops)), (&json!("interrupted"), json!([run["waiting"]["id"]])));
    assert_eq!(request(&ops, &run)["briefing"]["answer"]["required"], json!(["id"]));

    let wrong = format!("{}9", run["waiting"]["id"].as_str().unwrap());
    ops.post(&path_of(&run, "/answers"), json!({ "id": wrong, "outcome": "not-done" })).is(422);
    let said = json!({ "id": run["waiting"]["id"], "outcome": "done", "answer": { "id": "R-1" } });
    assert_eq!(ops.post(&path_of(&run, "/answers?wait=60"), said).is(200)["facts"]["receipt"]["value"], "R-1");
    let answer = request(&ana, &run)["answers"][0].take();
    assert_eq!([&answer["said"], &answer["by"]], ["happened", "ops"]);
}

#[test]
fn a_sessions_approval_is_in_the_inbox_and_its_run_takes_no_message_from_the_console() {
    let project = project();
    let served = with_tokens(&project, &["serve"], "");
    let call = json!({ "action": "send", "args": { "amount": 60 }, "inputs": { "amount": 60 } });
    let asked = served.by("ana").post("/v1/sessions/s/calls", call).is(200);
    assert_eq!(listed(&served.by("cy")), json!([asked["approval"]]));
    let seen = served.by("cy").get(&format!("/v1/inbox/{}", asked["approval"].as_str().unwrap())).is(200);
    assert_eq!((&seen["refusal"], &seen["briefing"]["facts"][0]["value"]), (&Json::Null, &json!(60)), "{seen}");
    let own = served.by("ana").get(&format!("/v1/inbox?run={}", asked["run"].as_str().unwrap())).is(200);
    assert_eq!([&own["takes_changes"], &own["takes_messages"]], [false, false]);
}

#[test]
fn renewing_an_approval_that_has_expired_approves_nothing() {
    let project = project();
    project.write("pay.agent", project.read("pay.agent").replace("  goal", "  limits { approval 1s }\n  goal"));
    let served = with_tokens(&project, &["serve"], "");
    let (run, cy) = (served.by("ana").run(paying(60)), served.by("cy"));
    eventually(|| (request(&cy, &run)["has_expired"] == true).then_some(()).ok_or(()));
    let renewal = format!("/v1/inbox/{}/renew", run["waiting"]["id"].as_str().unwrap());
    cy.post(&renewal, json!({})).is(200);
    cy.post(&renewal, json!({})).is(409);
    let (open, old) = (listed(&cy), request(&cy, &run));
    assert!(open[0].is_string() && open[0] != run["waiting"]["id"], "{open}");
    assert_eq!((&old["is_open"], &old["answers"], payments(&project)), (&json!(false), &json!([]), 0));
}

#[test]
fn no_problem_names_a_flag_and_only_an_admins_names_a_path() {
    let project = project();
    let served = with_tokens(&project, &["serve"], "");
    let run = served.by("ana").run(paying(1));
    let refused = served.by("ana").post(&path_of(&run, "/messages"), json!({ "message": "More" })).is(422);
    assert_eq!(refused["detail"], "the run has finished, and reading a follow-up needs a model");

    // A server with other policies will not go on with the run, and says where that began.
    let waiting = served.by("ana").run(paying(60));
    project.write("other/rules.rego", super::rules(5));
    let other = with_tokens(&project, &["serve", "--policy", "other"], "");
    let folder = project.path("").canonicalize().unwrap().display().to_string();
    let names_path =
        |by: &str| other.by(by).post(&path_of(&waiting, "/answers"), json!({})).is(409).to_string().contains(&folder);
    assert_eq!([names_path("ana"), names_path("ops")], [false, true]);
    let refusal = request(&other.by("cy"), &waiting)["refusal"].to_string();
    assert!(refusal.contains("not what is served here") && !refusal.contains(&folder), "{refusal}");

    project.write("policies/rules.rego", "broken");
    eventually(|| {
        served.by("ops").policy()["last_error"].as_str().filter(|why| why.contains("rules.rego")).map(drop).ok_or(())
    });
    assert_eq!(served.by("ana").policy()["last_error"], "the last change was refused; an admin can see why");
}
