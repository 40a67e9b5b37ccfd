//! Runs over HTTP.

use rustix::process::Signal;
use serde_json::{Value as Json, json};

use super::served::{Served, approval_of, eventually, path_of};
use super::{paying, payments, project};
use crate::project::Project;

fn slow(seconds: u32) -> Json {
    json!({ "inputs": { "amount": 1, "pause": seconds } })
}

#[test]
fn a_run_is_asked_answered_approved_and_read_as_its_schema_says() {
    let project = project();
    let served = Served::new(&project, &[]);
    let asking = served.run(json!({ "agent": "pay" }));
    served.post(&path_of(&asking, "/answers"), json!({ "answer": "lots" })).is(422);
    served.post(&path_of(&asking, "/answers"), json!({ "answer": 60, "id": "an earlier question" })).is(409);
    let waiting = served
        .post(&path_of(&asking, "/answers?wait=60"), json!({ "answer": 60, "id": asking["waiting"]["id"] }))
        .is(200);
    let listed = served.get("/v1/approvals").is(200);
    assert_eq!(
        (&listed["approvals"][0]["args"], &listed["approvals"][0]["id"], payments(&project)),
        (&json!({ "amount": 60 }), &waiting["waiting"]["id"], 0)
    );

    let done = served.post(&approval_of(&waiting), json!({ "approve": true })).is(200);
    served.post(&approval_of(&waiting), json!({ "approve": true })).is(409);
    assert_eq!((&done["output"]["receipt"], payments(&project)), (&json!("R"), 1));
    assert_eq!(project.json("replay last", 0), served.get(&path_of(&done, "")).is(200));

    let document = served.get("/openapi.json").is(200);
    for (path, method, body) in [
        ("/v1/runs/{id}", "get", &waiting),
        ("/v1/approvals", "get", &listed),
        ("/v1/runs", "get", &served.get("/v1/runs").is(200)),
        ("/v1/policy", "get", &served.policy()),
        ("/v1/decide", "post", &served.decide(101)),
    ] {
        let mut schema =
            document["paths"][path][method]["responses"]["200"]["content"]["application/json"]["schema"].clone();
        schema["components"] = document["components"].clone();
        let validator = jsonschema::validator_for(&schema).unwrap();
        assert!(validator.is_valid(body) && !validator.is_valid(&json!({})), "{path}: {:?}", validator.validate(body));
    }
}

#[test]
fn an_idempotency_key_starts_one_run_however_many_ask_at_once() {
    let project = project();
    let keyed = Served::new(&project, &[]).with("Idempotency-Key: k");
    let asking: Vec<_> = (0..8)
        .map(|_| keyed.clone())
        .map(|keyed| std::thread::spawn(move || keyed.post("/v1/runs?wait=60", paying(1)).status))
        .collect();
    let mut statuses: Vec<_> = asking.into_iter().map(|thread| thread.join().unwrap()).collect();
    statuses.sort();
    assert_eq!((statuses, payments(&project)), ([vec![200; 7], vec![201]].concat(), 1));
    keyed.post("/v1/runs", paying(2)).is(422);
}

#[test]
fn runs_are_listed_by_page_and_by_status() {
    let project = project();
    let served = Served::new(&project, &[]);
    let runs = [1, 60, 2].map(|amount| served.run(paying(amount)));
    let first = served.get("/v1/runs?limit=2").is(200);
    let second = served.get(&format!("/v1/runs?limit=2&before={}", first["next"])).is(200);
    let reports = |mut page: Json| {
        for run in page["runs"].as_array_mut().unwrap().iter_mut().map(|run| run.as_object_mut().unwrap()) {
            assert!(run.remove("started").is_some() && run.remove("updated").is_some());
        }
        page["runs"].take()
    };
    assert_eq!(second["next"], Json::Null);
    assert_eq!([first, second].map(reports), [json!([runs[2], runs[1]]), json!([runs[0]])]);
    assert_eq!(reports(served.get("/v1/runs?status=waiting&agent=pay").is(200)), json!([runs[1]]));
}

#[test]
fn events_stream_as_they_happen_and_resume_after_an_id() {
    let project = project();
    let served = Served::new(&project, &[]);
    let run = served.post("/v1/runs", slow(1)).is(201);
    let all = served.get(&path_of(&run, "/events")).body;
    let data: Json =
        all.lines().filter_map(|line| line.strip_prefix("data: ")).map(|data| data.parse::<Json>().unwrap()).collect();
    assert_eq!((&run["status"], data), (&json!("running"), project.json("show last", 0)["events"].take()));
    assert_eq!(
        served.with("Last-Event-ID: 2").get(&path_of(&run, "/events")).body,
        all[all.find("id: 3\n").unwrap()..]
    );
    served.with("Last-Event-ID: x").get(&path_of(&run, "/events")).is(400);
}

#[test]
fn the_gate_alone_takes_facts_or_derives_them_from_history() {
    let project = Project::example("support");
    let served = Served::new(&project, &[]);
    let order = json!({ "id": "A", "status": "delivered", "paid": 40 });
    let history = json!([{ "action": "get_order", "args": { "id": "A" }, "result": order }]);
    for (known, amount, verdict, rule) in [
        (json!({}), 5, "deny", "requires"),
        (json!({ "facts": { "order": order } }), 41, "deny", "refund_cap"),
        (json!({ "history": history }), 40, "ask", "irreversible"),
    ] {
        let mut question = known;
        (question["action"], question["args"]) = (json!("refund"), json!({ "amount": amount }));
        let decision = served.post("/v1/decide", question).is(200);
        assert_eq!((&decision["verdict"], &decision["rules"]), (&json!(verdict), &json!([rule])));
    }
    assert_eq!(served.post("/v1/decide", json!({ "action": "steal" })).is(200)["rules"], json!(["unknown_action"]));
    for wrong in [
        json!({ "facts": { "ordr": order } }),
        json!({ "facts": { "order": 1 } }),
        json!({ "history": [{ "action": "get_order", "result": {} }] }),
    ] {
        let mut question = wrong;
        question["action"] = json!("refund");
        served.post("/v1/decide", question).is(422);
    }
}

#[test]
fn a_bad_request_gets_a_problem_document() {
    let project = project();
    let served = Served::new(&project, &[]);
    let (deep, large) = (
        format!("{{\"inputs\":{{\"a\":{}", "[".repeat(99_999)),
        format!("{{\"message\":\"{}\"}}", "x".repeat(2 << 20)),
    );
    for (method, path, body, status) in [
        ("POST", "/v1/runs", &b"{\"agent\":"[..], 400),
        ("POST", "/v1/runs", b"\xff\xff{", 400),
        ("POST", "/v1/runs", deep.as_bytes(), 400),
        ("POST", "/v1/runs", large.as_bytes(), 413),
        ("POST", "/v1/runs", b"[]", 422),
        ("POST", "/v1/runs", b"{\"agent\":\"pey\"}", 404),
        ("POST", "/v1/runs", b"{\"inputs\":{\"amount\":\"x\"}}", 422),
        ("POST", "/v1/runs", b"{\"facts\":{\"receipt\":\"forged\"}}", 422),
        ("POST", "/v1/runs", b"{\"principal\":{\"id\":\"ops\"}}", 422),
        ("POST", "/v1/decide", b"{}", 422),
        ("POST", "/v1/approvals/x", b"{}", 422),
        ("GET", "/v1/runs?limit=x", b"", 400),
        ("GET", "/v1/runs/last", b"", 404),
        ("GET", "/v1/runs/%00", b"", 404),
        ("GET", "/v1/runs/%ff", b"", 400),
        ("GET", "/v2", b"", 404),
        ("DELETE", "/v1/runs", b"", 405),
    ] {
        served.send(method, path, body).is(status);
    }
    assert_eq!(served.get("/v1/runs").is(200)["runs"], json!([]));
}

#[test]
fn cancelling_ends_the_command_and_says_that_the_write_is_in_doubt() {
    let project = project();
    let (served, other) = (Served::new(&project, &[]), Served::new(&project, &[]));
    let run = served.post("/v1/runs", slow(25)).is(201);
    eventually(|| project.path("started").metadata());
    let cancelled = other.post(&path_of(&run, "/cancel"), json!({})).is(200);
    assert_eq!(cancelled["reason"], "cancelled by anonymous; send(amount: 1) may have taken effect");
    eventually(|| served.get("/metrics").body.contains("belay_active_runs 0").then_some(()).ok_or(()));
    other.post(&path_of(&run, "/answers"), json!({})).is(409);
    assert_eq!((project.json("replay last", 0), payments(&project)), (cancelled, 0));
}

#[test]
fn a_correction_reaches_a_run_that_another_process_is_driving() {
    let project = project();
    project.write("pay.agent", super::PAY.replace("effect irreversible", "effect read"));
    let (served, other) = (Served::new(&project, &[]), Served::new(&project, &[]));
    let run = served.post("/v1/runs", slow(2)).is(201);
    other.post(&path_of(&run, "/answers"), json!({ "correct": { "amount": 2, "pause": 0 } })).is(200);
    assert_eq!(other.get(&path_of(&run, "?wait=60")).is(200)["status"], "finished");
    assert!(project.read("paid").contains("{\"amount\":2}"));
}

#[test]
fn a_stop_lets_a_write_end_and_the_next_server_finishes_the_run() {
    let project = project();
    project.write("belay.toml", "[serve]\nmax_runs = 1");
    let served = Served::new(&project, &[]);
    let run = served.post("/v1/runs", slow(2)).is(201);
    served.post("/v1/runs", paying(1)).is(503);
    served.signal(Signal::TERM);
    assert_eq!((served.exit_code(), payments(&project)), (Some(0), 1));
    assert_eq!(Served::new(&project, &[]).get(&path_of(&run, "?wait=60")).is(200)["status"], "finished");
    assert_eq!(payments(&project), 1);
}

#[test]
fn an_expired_approval_runs_nothing_and_is_asked_for_again() {
    let project = project();
    project.write("pay.agent", super::PAY.replace("  goal", "  limits { approval 1s }\n  goal"));
    let served = Served::new(&project, &[]);
    let run = served.run(paying(60));
    std::thread::sleep(std::time::Duration::from_millis(1100));
    served.post(&approval_of(&run), json!({ "approve": true })).is(409);
    let again = served.get(&path_of(&run, "")).is(200);
    assert!(
        again["waiting"]["kind"] == "approval"
            && again["waiting"]["id"] != run["waiting"]["id"]
            && payments(&project) == 0,
        "{again}"
    );
}
