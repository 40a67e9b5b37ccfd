//! Totals, rates and breakers across the runs of a store.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rustix::process::Signal;
use serde_json::{Value as Json, json};

use super::services::Postgres;
use crate::project::Project;
use crate::serve::served::{Served, eventually, path_of};
use crate::server::answering;

const LEDGER: &str = r#"ledger refunded: sum args.amount on refund per args.to over 24h
  hard daily "At most 200 a day" on refund: refunded + args.amount <= 200"#;

/// What the bank has paid, as the arguments of each refund.
type Paid = Arc<Mutex<Vec<Json>>>;

/// The bank declines every fifth order.
fn shop(members: &str, clauses: &str) -> (Project, Paid) {
    let (project, paid) = (Project::new(), Paid::default());
    let book = paid.clone();
    let bank = answering(move |request| {
        let is_declined = request.body["order"].as_u64().unwrap() % 5 == 4;
        book.lock().unwrap().extend((!is_declined).then(|| request.body.clone()));
        std::thread::sleep(Duration::from_millis(30));
        if is_declined { 402 } else { 200 }
    });
    let agent = format!(
        r#"belay 1
agent shop {{
  input to: string
  input amount: int
  input order: int = 0
  fact receipt: json
  goal "Refund" {{ done: known(receipt) }}
  {members}
  action refund(to: string = to, amount: int = amount, order: int = order) {{
    effect irreversible; via http bank POST "/refunds"; provides receipt = result; {clauses}
  }}
}}"#
    );
    project.write("shop.agent", agent).write("belay.toml", format!("[servers.bank]\nurl = \"{bank}\""));
    (project, paid)
}

fn refund(amount: u32) -> Json {
    json!({ "inputs": { "to": "ana", "amount": amount } })
}

/// No customer is paid over the cap, and no refund is refused that fits beside those that happened or may have.
fn race(servers: &[Served], paid: &Paid, orders: usize, kill_at: &[usize]) {
    let (next, customers) = (AtomicUsize::new(0), orders / 12);
    let start = |order: usize| {
        let rng = &mut fastrand::Rng::with_seed(order as u64);
        // Those of one customer come together, so that they race.
        let inputs = json!({ "to": format!("c{}", order / 12 % customers), "amount": rng.u32(5..90), "order": order });
        let (body, mut turns) = (json!({ "inputs": inputs }).to_string(), servers.iter().cycle().skip(order));
        kill_at.iter().zip(servers).filter(|(at, _)| **at == order).for_each(|(_, server)| server.signal(Signal::KILL));
        let mut send =
            || turns.next()?.with(&format!("Idempotency-Key: {order}")).try_send("POST", "/v1/runs", body.as_bytes());
        eventually(|| send().filter(|reply| reply.status < 300).ok_or(order)).body.parse::<Json>().unwrap()
    };
    let client = || {
        let orders =
            std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|order| *order < orders);
        Vec::from_iter(orders.map(start))
    };
    let runs: Vec<Json> = std::thread::scope(|scope| {
        Vec::from_iter((0..24).map(|_| scope.spawn(client)))
            .into_iter()
            .flat_map(|client| client.join().unwrap())
            .collect()
    });

    let survivor = servers.last().unwrap();
    let stopped =
        |run: &Json| Some(survivor.get(&path_of(run, "?wait=60")).is(200)).filter(|run| run["status"] != "running");
    let reports = Vec::from_iter(runs.iter().map(|run| eventually(|| stopped(run).ok_or(run))));
    let add_up = |refunds: &mut dyn Iterator<Item = &Json>| {
        let mut totals = BTreeMap::<String, u64>::new();
        refunds.for_each(|each| *totals.entry(each["to"].to_string()).or_default() += each["amount"].as_u64().unwrap());
        totals
    };
    let really = add_up(&mut paid.lock().unwrap().iter());
    assert!(really.len() == customers && really.values().all(|total| *total <= 200), "{really:?}");
    let stands = |run: &&Json| run["status"] == "finished" || run["waiting"]["kind"] == "outcome";
    let counted = add_up(&mut reports.iter().filter(stands).map(|run| &run["inputs"]));
    let refused = Vec::from_iter(reports.iter().filter(|run| run["reason"].to_string().contains("(daily)")));
    for run in &refused {
        let (to, amount) = (run["inputs"]["to"].to_string(), run["inputs"]["amount"].as_u64().unwrap());
        assert!(counted[&to] + amount > 200, "{} fits beside {}: {run}", amount, counted[&to]);
    }
    let unknown = reports.iter().filter(|run| run["status"] == "waiting").count();
    println!("{orders} refunds: {} paid, {} refused, {unknown} unknown", paid.lock().unwrap().len(), refused.len());
    assert!(refused.len() > orders / 4);
}

#[test]
fn racing_refunds_keep_to_their_cap_on_sqlite() {
    let (project, paid) = shop(LEDGER, "");
    race(&[(); 2].map(|()| Served::new(&project, &[])), &paid, 120, &[]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_thousand_racing_refunds_keep_to_their_cap_over_three_replicas_of_which_two_die() {
    let ((project, paid), database) = (shop(LEDGER, ""), Postgres::start());
    race(&[(); 3].map(|()| Served::new(&project, &["--store", &database.url()])), &paid, 1000, &[300, 650]);
}

#[test]
fn a_cap_that_is_added_by_reload_counts_what_is_stored_and_outlasts_pruning() {
    let (project, paid) = shop(r#"policy "std:caps", "policies""#, "");
    let caps = |caps: Json| project.write("policies/data.json", json!({ "std": { "caps": caps } }).to_string());
    caps(json!({ "calls": { "*": 9 } }));
    let server = Served::new(&project, &[]);
    assert_eq!(server.run(refund(150))["status"], "finished");

    caps(json!({ "spend": { "refund": { "argument": "amount", "most": 200, "per": "principal", "over": "24h" } } }));
    let question = json!({ "action": "refund", "args": {}, "inputs": refund(51)["inputs"] });
    eventually(|| {
        (server.post("/v1/decide", question.clone()).is(200)["rules"] == json!(["spend_cap"])).then_some(()).ok_or("")
    });
    assert_eq!(project.json("runs prune --older-than 0s", 0)["removed"].as_array().unwrap().len(), 1);
    assert_eq!([51, 50, 1].map(|amount| server.run(refund(amount))["status"] == "finished"), [false, true, false]);

    let mut other = refund(200);
    other["on_behalf_of"] = json!("bo");
    assert_eq!((&server.run(other)["status"], paid.lock().unwrap().len()), (&json!("finished"), 3));
}

#[test]
fn a_total_that_is_kept_follows_what_comes_and_what_lapses() {
    let (project, _) = shop(&LEDGER.replace("24h", "1h").replace("At most 200 a day", "It stands at {refunded}."), "");
    let server = Served::new(&project, &[]);
    let stands_at = |total: u32| {
        let question = json!({ "action": "refund", "args": {}, "inputs": refund(999)["inputs"] });
        assert_eq!(
            server.post("/v1/decide", question).is(200)["findings"][0]["message"],
            format!("It stands at {total}.")
        );
    };
    for order in 0..50 {
        server.run(json!({ "inputs": { "to": "ana", "amount": 2, "order": order } }));
    }
    stands_at(80);
    // As if an hour had passed since the first ten orders, two of which were declined.
    let store = rusqlite::Connection::open(project.path(".belay/runs.db")).unwrap();
    let hour_earlier = "UPDATE belay_entries SET at = at - 3600000 WHERE seq <= 12; \
        UPDATE belay_cache SET value = json_set(value, '$.from', json_extract(value, '$.from') - 3600000) WHERE kind = 'total'";
    store.execute_batch(hour_earlier).unwrap();
    assert_eq!(store.changes(), 1);
    stands_at(64);
    store.execute_batch("DELETE FROM belay_cache").unwrap();
    stands_at(64);
}

#[test]
fn a_session_waits_for_a_write_in_flight_that_may_yet_be_released() {
    let bank = super::bank::Bank::new();
    let limit = "agent pay {\n ledger paid: count on send over 1h\n hard once on send: paid < 1";
    bank.project.write("pay.agent", bank.project.read("pay.agent").replace("agent pay {", limit));
    let served = Served::new(&bank.project, &[]);
    served.post("/v1/runs", json!({})).is(201);
    let mut payment = bank.next_payment();
    std::thread::scope(|scope| {
        let asked = scope.spawn(|| served.post("/v1/sessions/s/calls", json!({ "action": "send" })).is(200));
        while served.get("/v1/runs?status=running").is(200)["runs"].as_array().unwrap().len() < 2 {
            assert!(!asked.is_finished());
        }
        payment.refuse();
        assert_eq!(asked.join().unwrap()["verdict"], "allow");
    });
}

#[test]
fn a_rate_holds_across_runs() {
    let (project, paid) = shop("", "rate 3 per 10m");
    let servers = [(); 2].map(|()| Served::new(&project, &[]));
    let runs = Vec::from_iter((0..8).map(|run| servers[run % 2].post("/v1/runs", refund(1)).is(201)));
    let throttled = || {
        runs.iter().filter(|run| project.belay(&format!("show {}", run["run"].as_str().unwrap())).out.contains("rate"))
    };
    eventually(|| {
        (throttled().count() == 5 && paid.lock().unwrap().len() == 3).then_some(()).ok_or(paid.lock().unwrap().len())
    });
}

#[test]
fn a_breaker_holds_across_a_servers_runs() {
    let (project, requests) = (Project::new(), Arc::new(AtomicUsize::new(0)));
    let counted = requests.clone();
    let url = answering(move |_| {
        counted.fetch_add(1, Ordering::Relaxed);
        503
    });
    let agent = "belay 1\nagent a {\nfact got: json\ngoal \"g\" { done: known(got) }\n\
        action read() { effect read; via http s GET \"/\"; retry 0; fallback guess; provides got = result }\n\
        action guess() -> int { effect read; via eval 1; provides got = result }\n}";
    project.write("a.agent", agent).write("belay.toml", format!("[servers.s]\nurl = \"{url}\""));
    let server = Served::new(&project, &[]);
    assert!((0..9).all(|_| server.run(json!({}))["status"] == "finished"));
    assert_eq!(requests.load(Ordering::Relaxed), 4);
}
