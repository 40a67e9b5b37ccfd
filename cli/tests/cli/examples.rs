//! Each example does what the manual says.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::json;

use crate::project::{Project, Running, repository};
use crate::server::{Server, model_picks, model_says};

#[test]
fn the_first_command_of_each_readme_reaches_its_goal_past_refusals() {
    for readme in ["README.md", "README.zh-CN.md"] {
        let readme = std::fs::read_to_string(repository().join(readme)).unwrap();
        let first = readme.lines().find_map(|line| line.strip_prefix("cargo run -- ")).unwrap();
        let project = Project::example("cache-advisor");
        let ran = project.belay(&first.replace("examples/cache-advisor/", "")).exits(0);
        ran.says("(runnable)")
            .says("(must_persist)")
            .says("checkpoint_failed(sized)")
            .says("solver")
            .says(r#""cache":"redis_sentinel""#);
        let corrected = project.json("resume last --correct sale_qps=220000", 0);
        assert_eq!((&corrected["output"]["nodes"], &corrected["usage"]["action_calls"]), (&json!(4), &json!(8)));
    }
}

#[test]
fn heats_are_counted_and_not_plans() {
    let report = Project::example("heats").json("run heats.agent --input day=2025-03-18", 0);
    assert_eq!(
        (&report["output"], &report["usage"]["model_calls"], &report["usage"]["rounds"]),
        (&json!({ "heats": 11 }), &json!(0), &json!(2))
    );
}

#[test]
#[ignore = "needs python3"]
fn support_refunds_once_approved() {
    let project = Project::example("support");
    let mut shop = Running(
        Command::new("python3")
            .arg(project.path("shop.py"))
            .arg("0")
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    );
    let url = BufReader::new(shop.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let model = Server::new([
        model_picks("find_customer", json!({ "email": "wei@example.com" })),
        model_picks("get_order", json!({ "id": "A-1003" })),
        model_picks("refund", json!({ "amount": 600 })),
        model_picks("refund", json!({ "amount": 150 })),
    ]);
    project.write("belay.toml", format!("{}[servers.shop]\nurl = \"{url}\"", model.as_model("openai")));
    project
        .belay("run support.agent")
        .exits(3)
        .says("(refund_limit)")
        .says("refund(amount: 150, order_id: \"A-1003\")");
    assert_eq!(project.json("resume last --approve", 0)["output"], json!({ "refund": "R-1" }));
}

#[test]
#[ignore = "needs python3"]
fn the_ticket_agent_undoes_a_hold_and_hands_over() {
    let project = Project::example("support-ticket");
    assert_eq!(project.json("run ticket.agent --input id=T-1", 0)["output"]["warehouse"], "south");
    project.belay("run ticket.agent --input id=T-2").exits(3).says("Was the satellite phone dropped?");
    project.belay("resume last --answer no").exits(1).says("Agree a later date");
    project.belay("resume last --correct deadline=5").exits(3).says("needs approval");
    assert_eq!(project.json("resume last --approve", 0)["output"]["warehouse"], "north");
    let ledger = project.read("out/ledger.json");
    assert_eq!(["held", "released", "shipped"].map(|state| ledger.matches(state).count()), [0, 3, 2]);
}

#[test]
#[ignore = "needs python3"]
fn the_cleaner_follows_a_generated_plan_and_then_the_cached_one() {
    let project = Project::example("data-cleaning");
    let plan = json!({ "why": "w", "steps": [
        { "name": "measure", "using": ["profile_source"], "facts": ["before"] },
        { "name": "clean", "using": ["trim", "fix_dates", "deduplicate"], "after": ["measure"], "facts": ["deduplicated"] },
        { "name": "confirm", "using": ["profile_result"], "after": ["clean"], "facts": ["after"] },
    ] });
    let work = || ["trim", "fix_dates", "deduplicate"].map(|action| model_picks(action, json!({})));
    let model =
        Server::new([model_says(plan), model_says(json!({ "score": 0.9 }))].into_iter().chain(work()).chain(work()));
    project.write("belay.toml", model.as_model("openai"));
    project.belay("run clean.agent").exits(0).says("(generated)").says(r#""removed":2"#);
    project.belay("run clean.agent").exits(0).says("(from an earlier run)");
    assert!(project.read("out/signups.deduplicate.csv").contains("two@example.com,杭州,2025-01-09"));
}

#[test]
#[ignore = "needs mcp-server-filesystem"]
fn the_notes_agent_reads_and_writes_through_a_real_mcp_server() {
    let project = Project::example("notes");
    let model = Server::new([
        model_picks("read_note", json!({ "path": "private-salaries.md" })),
        model_picks("read_note", json!({ "path": "backups.md" })),
        model_picks("quote", json!({ "sentence": "Backups are kept for ever." })),
        model_picks("quote", json!({ "sentence": "Backups are kept for 35 days." })),
        model_picks("save_answer", json!({})),
    ]);
    project.write(
        "belay.toml",
        model.as_model("openai") + "[servers.files]\ncommand = [\"mcp-server-filesystem\", \"notes\"]",
    );
    project.belay("run notes.agent --input question=backups?").exits(0).says("(private_note)").says("(verbatim)");
    assert_eq!(project.read("notes/answer.txt"), "Backups are kept for 35 days.");
}
