//! What `belay resume` holds a reply and the policies to.

use serde_json::json;

use crate::project::{Project, Ran};
use crate::server::{Response, Server, model_picks, model_says, sends};

/// An agent that is to pay twice, under a policy.
fn payer(policy: &str, model: &Server, bank: &Server) -> Project {
    let project = Project::new();
    let pay = "/// Pays.\naction pay(amount: number) { effect irreversible; via http bank POST \"/pay\" }";
    project.write("a.agent", format!("belay 1\nagent a {{\npolicy \"{policy}\"\n{pay}\n}}"));
    project.write("belay.toml", bank.as_server("bank") + &model.as_model("openai"));
    project
}

fn pays(amount: u32) -> Response {
    model_picks("pay", json!({ "amount": amount }))
}

fn amounts_paid(bank: &Server) -> Vec<u64> {
    bank.received().iter().map(|request| request.body["amount"].as_u64().unwrap()).collect()
}

/// The arguments of the command that a run says to go on with.
fn instruction(ran: &Ran) -> String {
    let (_, command) = ran.out.rsplit_once("belay ").unwrap();
    command.split("  (").next().unwrap().into()
}

#[test]
fn the_printed_approval_typed_twice_does_not_approve_the_next_call() {
    let model = Server::new([pays(10), pays(9000), model_says("Done.")]);
    let bank = Server::new([sends(json!({})), sends(json!({}))]);
    let project = payer("std:approvals", &model, &bank);
    let approve = instruction(&project.belay("run a.agent --message pay").exits(3));

    project.belay(&approve).exits(3).says("9000");
    project.belay(&approve).exits(2).says("no longer waiting");
    project.belay(&approve.replace("--approve", "--reject")).exits(2).says("no longer waiting");
    assert_eq!(amounts_paid(&bank), [10]);

    project.belay("resume last --approve").exits(3);
    assert_eq!(amounts_paid(&bank), [9000]);
}

#[test]
fn the_printed_outcome_typed_twice_does_not_settle_the_next_write() {
    let model = Server::new([pays(10), pays(20)]);
    let bank = Server::new([Response::Close, Response::Close]);
    let project = payer("std:secrets", &model, &bank);
    let done = instruction(&project.belay("run a.agent --message pay").exits(3).says("may have happened"));

    project.belay(&done).exits(3).says("20");
    project.belay(&done).exits(2).says("no longer waiting");
    assert_eq!(project.json("show last", 0)["waiting"]["args"], json!({ "amount": 20 }));
}

#[test]
fn a_wait_is_named_by_its_whole_id_too_and_needs_a_reply() {
    let model = Server::new([pays(10), model_says("Done.")]);
    let bank = Server::new([sends(json!({}))]);
    let project = payer("std:approvals", &model, &bank);
    let report = project.json("run a.agent --message pay", 3);
    let wait = report["waiting"]["id"].as_str().unwrap();

    project.belay("resume last --outcome done").exits(2).says(&format!("--approve or --reject, with --for {wait}"));
    project.belay(&format!("resume last --for {wait}")).exits(2).says("add --approve");
    project.belay(&format!("resume last --approve --for {wait}")).exits(3);
    assert_eq!(amounts_paid(&bank), [10]);
}

const LIMIT: &str = "package belay.call\n\ndeny contains \"too much\" if {\n\tinput.action.name == \"pay\"\n\tinput.args.amount > 100\n}\n";

#[test]
fn resume_refuses_a_policy_that_check_refuses_and_takes_it_once_it_is_mended() {
    let model = Server::new([model_says("Hello."), pays(9000), model_says("Done.")]);
    let bank = Server::new([sends(json!({}))]);
    let project = payer("policies", &model, &bank);
    project.write("policies/p.rego", LIMIT).belay("run a.agent --message hello").exits(3);

    project.write("policies/p.rego", LIMIT.replace("amount", "amont"));
    project.belay("resume last --message pay").exits(2).says("p.rego:5:").says("did you mean `amount`?");
    assert!(amounts_paid(&bank).is_empty());

    project.write("policies/p.rego", LIMIT.replace("100", "10000")).belay("resume last --message pay").exits(3);
    assert_eq!(amounts_paid(&bank), [9000]);
}

#[test]
fn a_run_keeps_its_earlier_rules_when_todays_are_for_another_definition() {
    let model = Server::new([model_says("Hello."), pays(9000), model_says("Done.")]);
    let bank = Server::new([sends(json!({}))]);
    let project = payer("policies", &model, &bank);
    project.write("policies/p.rego", LIMIT).belay("run a.agent --message hello").exits(3);

    project.write("a.agent", project.read("a.agent").replace("amount", "sum"));
    project.write("policies/p.rego", LIMIT.replace("amount", "sum")).belay("check").exits(0);
    project.belay("resume last --message pay").exits(3).says("too much");
    assert!(amounts_paid(&bank).is_empty());
}

#[test]
fn a_file_that_is_no_image_or_pdf_is_not_attached_and_starts_no_run() {
    let project = Project::with_action("", "effect read\nvia eval 1");
    project.write("notes.txt", "Hello").belay("run a.agent --attach notes.txt").exits(2).says("is not a PNG");
    project.belay("run a.agent --attach absent.png").exits(2).says("does not exist");
    assert_eq!(project.json("runs", 0), json!({ "runs": [] }));
}

#[test]
fn the_printed_not_done_typed_twice_does_not_send_a_write_a_third_time() {
    let model = Server::new([pays(10)]);
    let bank = Server::new([Response::Close, Response::Close, Response::Close]);
    let project = payer("std:secrets", &model, &bank);
    let not_done = instruction(&project.belay("run a.agent --message pay").exits(3)).replace("done", "not-done");

    project.belay(&not_done).exits(3).says("as a person says");
    project.belay(&not_done).exits(2).says("no longer waiting");
    assert_eq!(amounts_paid(&bank), [10, 10]);
}
