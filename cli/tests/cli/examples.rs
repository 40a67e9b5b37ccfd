//! Each example does what the manual says.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::json;

use crate::project::{Project, Running, repository};
use crate::serve::served::{Served, approval_of, eventually, path_of};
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

#[test]
#[ignore = "needs mcp-server-filesystem"]
fn the_research_agent_counts_heats_however_it_is_asked() {
    let verifies = |evidence: &[(&str, &str)]| {
        let evidence = evidence.iter().map(|(need, path)| json!({ "need": need, "path": path }));
        model_says(
            json!({ "evidence": Vec::from_iter(evidence), "verdict": { "can_answer": true }, "wording": "11 炉。" }),
        )
    };
    let rewordings = [
        "今天一共计划炼几炉？",
        "今日排产的炉次总数是多少",
        "帮我统计下今天所有计划里的炉数",
        "How many heats are planned for today?",
    ];
    for question in ["今天计划炉次有多少"].into_iter().chain(rewordings) {
        let needs = [("今天有哪些计划？", "find"), ("计划 <1> 有哪些炉次？", "find_each"), ("<2> 共有多少？", "count")];
        let mut script = vec![
            model_says(json!({ "needs": [{ "question": question }] })),
            model_picks("search_plans", json!({ "path": "days/today.json" })),
            verifies(&[("1", "r0.count")]),
            model_says(
                json!({ "needs": needs.map(|(question, using)| json!({ "question": question, "using": using })) }),
            ),
            verifies(&[("1", "r0.items[*].id")]),
        ];
        for (plan, number) in ["A", "B", "C"].into_iter().zip(1..) {
            script.push(model_picks("plan_detail", json!({ "path": format!("plans/P-0318-{plan}.json") })));
            script.push(verifies(&[(&format!("2.{number}"), &format!("r{number}.heats"))]));
        }
        let (project, model) = (Project::example("research"), Server::new(script.into_iter().chain([verifies(&[])])));
        let files = "[servers.files]\ncommand = [\"mcp-server-filesystem\", \"plant\"]";
        project.write("belay.toml", model.as_model("openai") + files);
        let ran = project.belay_with(&["run", "research.agent", "--input", &format!("question={question}")]).exits(0);
        ran.says("`count` is the number of entries in `items`").says("11 炉。");
        project.belay("show last").says("11, by code (count)").says("plan_detail(path: \"plans/P-0318-C.json\").heats");
        let shown = project.json("show last", 0);
        assert_eq!((&shown["output"]["value"], &shown["question"]["can_answer"]), (&json!(11), &json!(true)));
    }
}

#[test]
#[ignore = "needs python3"]
fn the_on_call_agent_pages_rolls_back_and_polls_with_no_task_held() {
    let project = Project::example("on-call");
    let mut ops = Command::new("python3");
    let mut ops = Running(ops.arg(project.path("ops.py")).arg("0").stdout(Stdio::piped()).spawn().unwrap());
    let url = BufReader::new(ops.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    project.write("belay.toml", format!("[serve]\nmax_runs = 1\n[servers.ops]\nurl = \"{url}\""));
    let served = Served::new(&project, &[]);
    let run = served.run(json!({ "agent": "on_call" }));
    assert_eq!(run["waiting"]["args"], json!({ "service": "checkout" }));
    served.post(&approval_of(&run).replace("?wait=60", ""), json!({ "approve": true }));

    // The server's one place is free for another run while the first polls, and a restart loses nothing.
    eventually(|| {
        Some(served.post("/v1/runs?wait=10", json!({ "agent": "on_call" })))
            .filter(|reply| reply.status < 300)
            .ok_or("busy")
    });
    assert_eq!(served.get(&path_of(&run, "")).is(200)["status"], "running");
    drop(served);
    let served = Served::new(&project, &[]);
    let done = eventually(|| {
        Some(served.get(&path_of(&run, "")).is(200)).filter(|run| run["status"] == "finished").ok_or("running")
    });
    assert_eq!(done["output"]["alerts"], json!({ "checkout": 720, "mail": 240, "search": 240 }));
    assert_eq!((&done["usage"]["action_calls"], &done["usage"]["rounds"]), (&json!(3), &json!(3)));
}

#[test]
fn research_and_on_call_each_fit_in_forty_lines() {
    for agent in ["research/research.agent", "on-call/on-call.agent"] {
        assert!(std::fs::read_to_string(repository().join("examples").join(agent)).unwrap().lines().count() <= 40);
    }
}
