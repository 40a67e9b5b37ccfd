//! Listing revisions, pinning one, and rolling back.

use serde_json::{Value as Json, json};

use super::served::{Served, eventually};
use super::{project, rules};
use crate::durable::services::Postgres;

const RULES: &str = "policies/rules.rego";

/// Each revision's id, with `*` after the one in force and `!` after a pinned one.
fn listed(list: &Json) -> Vec<String> {
    let mark = |each: &Json, field: &str, mark: &'static str| if each[field] == true { mark } else { "" };
    let line = |each: &Json| {
        format!("{}{}{}", each["revision"].as_str().unwrap(), mark(each, "active", "*"), mark(each, "pinned", "!"))
    };
    list["revisions"].as_array().unwrap().iter().map(line).collect()
}

fn assert_rolls_back(store: &str) {
    let project = project();
    let start = || Served::new(&project, &["--store", store]);
    let (one, other) = (start(), start());
    let push = |limit: u32| {
        project.write(RULES, rules(limit));
        for replica in [&one, &other] {
            replica.comes_to(limit + 1, "deny");
            replica.get("/v1/policy/revisions").is(200);
        }
        one.policy()["revision"].as_str().unwrap().to_owned()
    };
    let (first, second, third) = (push(100), push(30), push(10));
    assert_eq!(listed(&one.get("/v1/policy/revisions").is(200)), [format!("{third}*"), second.clone(), first.clone()]);

    let rolled = one.post("/v1/policy/rollback", json!({})).is(200);
    assert_eq!(listed(&rolled), [third.clone(), format!("{second}*!"), first.clone()]);
    assert_eq!(one.decide(20)["verdict"], "allow");
    other.comes_to(20, "allow");
    other.post("/v1/policy/rollback", json!({})).is(200);
    other.post("/v1/policy/rollback", json!({})).is(409);
    other.post("/v1/policy/pin", json!({ "revision": "none" })).is(404);

    // The pin outlasts a push, and a restart on files that do not load.
    project.write(RULES, "package belay.call\ndeny contains");
    let restarted = start();
    assert_eq!((&restarted.decide(40)["revision"], &restarted.policy()["pinned"]), (&json!(first), &json!(true)));
    assert!(restarted.get("/metrics").body.contains("belay_policy_pinned 1"));
    project.write(RULES, rules(5));
    restarted.comes_to(40, "allow");

    restarted.post("/v1/policy/pin", json!({ "revision": third })).is(200);
    assert_eq!([6, 11].map(|amount| restarted.decide(amount)["verdict"].take()), ["allow", "deny"]);
    restarted.send("DELETE", "/v1/policy/pin", b"").is(200);
    for replica in [&restarted, &one] {
        replica.comes_to(6, "deny");
    }
}

#[test]
fn one_request_rolls_every_replica_back_until_the_pin_is_lifted() {
    assert_rolls_back("runs.db");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn revisions_are_kept_in_postgresql() {
    assert_rolls_back(&Postgres::start().url());
}

#[test]
fn only_the_latest_twenty_are_kept() {
    let project = project();
    let served = Served::new(&project, &[]);
    let mut counts = Vec::new();
    for limit in 1..=21 {
        project.write(RULES, rules(limit));
        served.signal(rustix::process::Signal::HUP);
        eventually(|| (served.policy()["activations"] == limit + 1).then_some(()).ok_or(limit));
        counts.push(listed(&served.get("/v1/policy/revisions").is(200)).len());
    }
    assert_eq!(counts[17..], [19, 20, 20, 20]);
}
