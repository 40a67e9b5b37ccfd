//! Approvals that ask for a role and for two people, and that change a call.

use serde_json::json;

use super::served::{Served, approval_of};
use crate::project::Project;
use crate::server::{Server, model_picks, model_says};

fn shop(ask: &str) -> (Project, Server) {
    let model = Server::new([model_picks("pay", json!({ "amount": 90 })), model_says("Done.")]);
    let agent = "belay 1\nagent a {\npolicy \"policies\"\naction pay(amount: int) { effect irreversible; via command [\"tee\", \"-a\", \"paid\"] }\n}";
    let project = Project::new();
    let rules = format!("package belay.call\nask contains {ask}\ndeny contains \"limit\" if input.args.amount > 100");
    project.write("a.agent", agent).write("policies/call.rego", rules).write("belay.toml", model.as_model("openai"));
    (project, model)
}

#[test]
fn an_edited_approval_pays_the_edited_amount_once_or_is_denied() {
    for (amount, paid) in [(40, "{\"amount\":40}\n"), (400, "")] {
        let (project, _model) = shop("\"sure\"");
        let server = Served::new(project.write("paid", ""), &[]);
        let approval = approval_of(&server.run(json!({ "message": "Pay." })));
        server.post(&approval, json!({ "approve": true, "args": { "amount": "many" } })).is(422);
        let ruling = json!({ "approve": true, "args": { "amount": amount }, "reason": "As agreed." });
        assert_eq!(server.post(&approval, ruling.clone()).is(200)["reply"], "Done.");
        server.post(&approval, ruling).is(409);
        assert_eq!(project.read("paid"), paid);
        project.belay("show last").exits(0).says("As agreed.");
    }
}

#[test]
fn the_command_line_can_change_a_call_and_name_who_agrees() {
    let (project, _model) = shop(r#"{"rule": "sure", "people": 2}"#);
    project.belay("run a.agent --message Pay.").exits(3);
    project.belay("resume last --approve --arg amount=40 --by bo").exits(3);
    project.belay("resume last --approve --by bo").exits(2).says("another person");
    project.belay("resume last --approve --by cy");
    assert_eq!(project.read("paid"), "{\"amount\":40}\n");
}

#[test]
fn a_rule_names_the_role_and_the_number_of_people() {
    let (project, _model) = shop(r#"{"rule": "sure", "role": "finance", "people": 2}"#);
    let people =
        [("owner", "finance"), ("other", "approver"), ("clerk", "sales"), ("bo", "finance"), ("cy", "finance")];
    let mut command = project.command(&["serve", ".", "--listen", "127.0.0.1:0"]);
    let token = |name: &str| format!("{name}-has-a-token-that-is-long-enough");
    for (name, role) in people {
        let line =
            format!("\n[[auth.tokens]]\nenv = \"T_{name}\"\nprincipal = {{ id = \"{name}\", roles = [\"{role}\"] }}");
        project.write("belay.toml", project.read("belay.toml") + &line);
        command.env(format!("T_{name}"), token(name));
    }
    let server = Served::spawn(command);
    let approval = approval_of(&server.by(&token("owner")).run(json!({ "message": "Pay." })));
    for (name, listed, status) in
        [("owner", 0, 403), ("other", 0, 403), ("clerk", 0, 404), ("bo", 1, 200), ("bo", 0, 403), ("cy", 1, 200)]
    {
        assert!(!project.path("paid").exists());
        let caller = server.by(&token(name));
        assert_eq!(caller.get("/v1/approvals").is(200)["approvals"].as_array().unwrap().len(), listed, "{name}");
        caller.post(&approval, json!({ "approve": true })).is(status);
    }
    assert_eq!(project.read("paid"), "{\"amount\":90}\n");
}
