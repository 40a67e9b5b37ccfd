//! What a correction would do, before it is made.

use serde_json::{Value as Json, json};

use super::auth::with_tokens;
use super::served::{Served, path_of};
use super::{paying, payments, project};
use crate::project::Project;

fn preview(served: &Served, run: &Json, change: Json) -> Json {
    served.post(&path_of(run, "/preview"), change).is(200)
}

#[test]
fn a_lower_budget_names_the_check_and_the_choice_and_stores_nothing() {
    let project = Project::example("cache-advisor");
    let served = Served::new(&project, &[]);
    let run = served.run(json!({ "inputs": { "service": "orders", "budget": 900 }, "facts": { "sale_qps": 150_000 } }));
    let untouched = || (served.get(&path_of(&run, "/state")).body, served.policy()["counts"].take());
    let before = untouched();
    let change = json!({ "correct": { "budget": 300 } });
    let lower = preview(&served, &run, change.clone());
    let check =
        json!({ "name": "affordable", "text": "sizing.monthly_cost <= budget", "before": true, "after": false });
    assert_eq!((&lower["checks"], &lower["discards_result"]), (&json!([check]), &json!(true)), "{lower}");
    assert_eq!(lower["choices"], json!(["choose(cache: \"redis_sentinel\")"]), "{lower}");

    let higher = preview(&served, &run, json!({ "correct": { "budget": 1000 } }));
    assert_eq!((&higher["discards_result"], &higher["output"]), (&json!(false), &run["output"]), "{higher}");
    let constrained = preview(&served, &run, json!({ "constrain": ["sizing.nodes <= 2"] }));
    assert_eq!(constrained["checks"][0]["after"], false, "{constrained}");
    served.post(&path_of(&run, "/preview"), json!({ "correct": { "budget": "lots" } })).is(422);
    served.post(&path_of(&run, "/preview"), json!({ "outcome": "done" })).is(422);
    assert_eq!(untouched(), before);

    // What follows depends on a read, which a preview does not make.
    assert_eq!(
        (&lower["status"], &lower["calls"][0]["writes"], &lower["may_write"]),
        (&json!("running"), &json!(false), &json!([]))
    );
    assert!(served.post(&path_of(&run, "/answers?wait=60"), change).is(200)["output"].is_null());
}

#[test]
fn a_write_that_would_follow_is_named_and_not_made() {
    let project = project();
    let served = Served::new(&project, &[]);
    let foreseen = preview(&served, &served.run(paying(999)), json!({ "correct": { "amount": 5 } }));
    assert_eq!((&foreseen["calls"], payments(&project)), (&json!([{ "title": "send(amount: 5)", "writes": true }]), 0));
}

#[test]
#[ignore = "needs Python"]
fn an_earlier_deadline_names_the_writes_that_would_stand() {
    let project = Project::example("support-ticket");
    let served = Served::new(&project, &[]);
    let run = served.run(json!({ "inputs": { "id": "T-1" } }));
    let change = json!({ "correct": { "deadline": 1 } });
    let foreseen = preview(&served, &run, change.clone());
    assert_eq!((&foreseen["checks"][0]["name"], &foreseen["discards_result"]), (&json!("in_time"), &json!(true)));

    let made = served.post(&path_of(&run, "/answers?wait=60"), change).is(200);
    for part in ["status", "reason", "standing"] {
        assert_eq!(foreseen[part], made[part]);
    }
    assert!(foreseen["standing"].to_string().contains("ship(") && foreseen["undone"] == json!([]), "{foreseen}");
}

#[test]
fn previews_cannot_be_used_to_guess_a_hidden_value() {
    let project = Project::new();
    let agent = r#"belay 1
agent bid {
  input offer: int
  fact floor: int { hidden }
  goal "Bid" { enough: offer >= floor }
  action read_floor() -> int { effect read; via eval 700 + 31; provides floor = result }
}"#;
    project.write("bid.agent", agent);
    let served = with_tokens(&project, &["serve"], "");
    let run = served.by("ana").run(json!({ "inputs": { "offer": 900 } }));
    let either_side =
        |by: &str| [730, 731].map(|offer| preview(&served.by(by), &run, json!({ "correct": { "offer": offer } })));
    let ([below, above], [admins_below, admins_above]) = (either_side("ana"), either_side("ops"));
    assert_eq!((&below, &below["checks"][0]["name"]), (&above, &json!("enough")));
    assert_eq!([&admins_below["checks"][0]["after"], &admins_above["checks"][0]["after"]], [false, true]);
}
