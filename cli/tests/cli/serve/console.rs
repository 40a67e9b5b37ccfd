//! The console, and the routes that it reads.

use serde_json::json;

use super::auth::with_tokens;
use super::served::{Served, approval_of, path_of};
use super::{paying, payments, project};
use crate::project::{Project, python};
use crate::server::{Server, model_picks};

/// The scripts are in `cli/tests/console`.
fn in_a_browser(script: &str) {
    python(&Project::new(), &format!("cli/tests/console/{script}.py"), &[env!("CARGO_BIN_EXE_belay")]);
}

#[test]
#[ignore = "needs Chromium and Python's playwright"]
fn a_run_is_started_answered_approved_and_corrected_by_keyboard() {
    in_a_browser("by_keyboard");
}

#[test]
#[ignore = "needs Chromium and Python's playwright"]
fn the_inbox_keeps_its_cards_still_and_says_what_was_decided() {
    in_a_browser("inbox");
}

#[test]
#[ignore = "needs Chromium and Python's playwright"]
fn five_hundred_clicks_decide_only_what_was_under_the_pointer() {
    in_a_browser("clicks");
}

#[test]
#[ignore = "needs Chromium and Python's playwright"]
fn a_run_reads_as_it_went_and_nothing_typed_is_lost() {
    in_a_browser("runs");
}

#[test]
#[ignore = "needs Chromium, Python's playwright, and `npm ci` in the console's folder"]
fn every_screen_passes_axe_and_fits_in_both_languages_and_widths() {
    in_a_browser("screens");
}

#[test]
#[ignore = "needs Firefox and geckodriver"]
fn the_main_jobs_work_in_firefox() {
    in_a_browser("firefox");
}

#[test]
fn ui_goes_on_with_a_run_from_the_terminal_and_its_page_may_load_nothing_foreign() {
    let project = project();
    project.belay("ui").exits(2).says("there is no store");
    let run = project.json("run pay.agent --input amount=60", 3);
    let ui = Served::spawn(project.command(&["ui", "--listen", "127.0.0.1:0"]));
    assert!(ui.get("/").head.contains("content-security-policy: default-src 'none'"));
    assert_eq!(
        (&ui.post(&approval_of(&run), json!({ "approve": true })).is(200)["status"], payments(&project)),
        (&json!("finished"), 1)
    );
    let holds =
        |query: &str| ui.get(&path_of(&run, &format!("/state{query}"))).is(200)["conditions"][0]["holds"].take();
    assert_eq!([holds("?at=0"), holds("")], [false, true]);
}

#[test]
fn a_prompt_is_made_again_as_it_was_sent_and_only_for_an_admin() {
    let (project, model) = (
        Project::with_action("n: int", "effect read\nvia eval args.n"),
        Server::new([model_picks("act", json!({ "n": 1 }))]),
    );
    let served = with_tokens(&project, &["serve"], &model.as_model("openai"));
    let run = served.by("ana").run(json!({}));
    let events = project.json("show last", 0)["events"].take();
    let at = events.as_array().unwrap().iter().position(|record| record["event"]["type"] == "model_asked").unwrap();
    let path = path_of(&run, &format!("/prompt?at={at}"));
    served.by("ana").get(&path).is(403);
    assert_eq!(
        served.by("ops").get(&path).is(200)["prompt"][0]["text"],
        model.received()[0].body["messages"][0]["content"]
    );
    served.by("ops").get(&path_of(&run, "/prompt?at=0")).is(422);
}

#[test]
fn search_and_the_overview_count_only_the_callers_runs() {
    let project = project();
    let served = with_tokens(&project, &["serve"], "");
    [("ana", 1), ("ana", 999), ("bo", 999)]
        .into_iter()
        .for_each(|(who, amount)| drop(served.by(who).run(paying(amount))));
    let found = |who: &str| served.by(who).get("/v1/runs?q=OVER%20100").is(200)["runs"].as_array().unwrap().len();
    assert_eq!([found("ana"), found("ops")], [1, 2]);
    let periods = served.by("ana").get("/v1/overview?since=30d").is(200)["periods"].take();
    let sum = |name: &str| periods.as_array().unwrap().iter().map(|period| period[name].as_u64().unwrap()).sum::<u64>();
    assert_eq!(["runs", "succeeded", "fell_short"].map(sum), [2, 1, 1]);
}
