//! Effects. A bank keeps its own books while replies are lost, the host crashes and policies change under the run.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use belay_engine::log::{CallError, ErrorKind, Event, Record, Status, WaitKind};
use belay_engine::model::ModelReply;
use belay_engine::report::{Report, Waiting};
use belay_engine::{ActionCall, ActionError, Answer, Catalog, Command, Context, Input, Policies, Route, Run, Start};
use belay_ir::time::{Duration, Time};
use fastrand::Rng;
use serde_json::json;

use super::{Seen, one_of, policies};
use crate::world::{Returned, calls, compile, http, timeout};

const MOST_PAYMENTS: usize = 3;

fn payer(effect: &str, extra: &str) -> Arc<Catalog> {
    let params = "invoice: string, amount: int, prose memo: string";
    let source = format!(
        r#"agent payer {{
          input limit: int
          fact receipt[invoice: string]: string
          goal "Pay both invoices" {{ a: known(receipt["a"]); b: known(receipt["b"]) }}
          hard few "Few payments" on pay, wire: called(pay) + called(wire) < {MOST_PAYMENTS}
          hard small "Within the limit" on pay: args.amount <= limit
          action pay({params}) -> {{ id: string }} {{
            effect {effect}; via http bank POST "/pay"; retry 2; provides receipt[args.invoice] = result.id
            {extra}
          }}
          action wire({params}) -> {{ id: string }} {{
            effect write; via http bank POST "/wire"; provides receipt[args.invoice] = result.id
          }}
          limits {{ rounds 8 }}
        }}"#
    );
    Catalog::new(compile(&source), None).unwrap()
}

struct Payment {
    call: usize,
    key: String,
    /// The invoice, however it was spelt, and the amount.
    what: (String, i64),
}

#[derive(Default)]
struct Bank {
    honours_keys: bool,
    books: Vec<Payment>,
}

impl Bank {
    fn serve(&mut self, call: &ActionCall, rng: &mut Rng) -> Returned {
        let is_known = self.honours_keys && call.action() == "pay" && self.has_key(call.idempotency_key());
        let (pays, reply) = match rng.u32(..16) {
            0..=3 => (true, http(200, r#"{"id": "R"}"#)),
            4 | 5 => (true, timeout()),
            6 => (true, http(one_of(rng, &[500, 502, 504, 408, 303]), r#"{"id": "R"}"#)),
            7 => (true, http(200, "<html>Thank you</html>")),
            8 => (false, timeout()),
            9 => (false, http(one_of(rng, &[500, 503]), r#"{"id": "R"}"#)),
            10 | 11 => (false, http(409, "conflict")),
            12 => (false, http(one_of(rng, &[400, 401, 404, 422]), "no")),
            13 => (false, http(429, "later")),
            _ => {
                (false, Err(ActionError { error: CallError::new(ErrorKind::Unavailable, "closed"), maybe_sent: false }))
            }
        };
        if pays && !is_known {
            let args = call.args().to_json();
            let what = (args["invoice"].as_str().unwrap().trim().to_lowercase(), args["amount"].as_i64().unwrap());
            self.books.push(Payment { call: call.ticket().parts().1, key: call.idempotency_key().into(), what });
        }
        reply
    }

    fn has_key(&self, key: &str) -> bool {
        self.books.iter().any(|payment| payment.key == key)
    }

    fn has_paid(&self, call: usize) -> bool {
        self.books.iter().any(|payment| payment.call == call)
    }
}

struct History<'a> {
    rng: Rng,
    catalog: Arc<Catalog>,
    revisions: &'a [Policies],
    revision: usize,
    profiles: BTreeMap<String, Route>,
    now: Time,
    log: Vec<Record>,
    bank: Bank,
    /// How often the user agreed to make a payment again.
    repeats_asked_for: usize,
}

impl History<'_> {
    fn context(&self) -> Context<'_> {
        Context::new(self.now, &self.revisions[self.revision..=self.revision], &self.profiles)
    }

    fn play(&mut self, seen: &mut Seen) {
        let start = Start { run: "r".into(), inputs: vec![("limit".into(), "50".into())], ..Start::default() };
        let (mut run, mut output) = Run::start(self.catalog.clone(), start, self.context()).unwrap();
        let (mut in_flight, mut stops) = (VecDeque::new(), 0);
        loop {
            let mut input = None;
            // A crash before the store has taken the step loses the step.
            if self.log.is_empty() || self.rng.u32(..25) > 0 {
                let append = |records: &[Record]| {
                    self.log.extend_from_slice(records);
                    Ok::<_, ()>(())
                };
                let receipt = output.commit(append).unwrap();
                in_flight.extend(receipt.commands);
                input = if run.status() != Status::Running {
                    let report = run.report();
                    self.check(&report, seen);
                    stops += 1;
                    match self.person(&report) {
                        Some(input) if stops < 10 => Some(input),
                        _ => return,
                    }
                } else if let Some(command) = in_flight.pop_front() {
                    self.carry_out(command)
                } else {
                    self.now = receipt.wake_at.expect("a running run waits for something");
                    Some(Input::Wake)
                };
            }
            if self.rng.u32(..6) == 0 {
                self.revision = if self.rng.bool() { 0 } else { self.rng.usize(..self.revisions.len()) };
            }
            let input = input.unwrap_or_else(|| {
                seen.note("crash");
                in_flight.clear();
                run = Run::fold(self.catalog.clone(), &self.log).unwrap();
                Input::Recover
            });
            output = run.handle(vec![input], self.context()).unwrap();
            assert!(self.log.len() < 10_000, "the run does not end");
        }
    }

    /// Nothing, if the host crashes before it sends the command or before it has the reply.
    fn carry_out(&mut self, command: Command) -> Option<Input> {
        if self.rng.u32(..25) == 0 {
            return None;
        }
        let input = match command {
            Command::Model(call) => Input::Model(call.ticket().clone(), Ok(self.pick())),
            Command::Action(call) => Input::Action(call.ticket().clone(), self.bank.serve(&call, &mut self.rng)),
        };
        self.now = self.now.after(Duration::parse(one_of(&mut self.rng, &["1s", "1s", "1s", "2m"])).unwrap());
        (self.rng.u32(..15) > 0).then_some(input)
    }

    fn pick(&mut self) -> ModelReply {
        let rng = &mut self.rng;
        let count = one_of(rng, &[1, 1, 1, 2]);
        let payment = |_| {
            let (invoice, amount) = (one_of(rng, &["a", "a", "b", "b", "A", " b"]), one_of(rng, &[10, 10, 10, 40]));
            ("pay", json!({ "invoice": invoice, "amount": amount, "memo": format!("try {}", rng.u8(..)) }).to_string())
        };
        calls((0..count).map(payment))
    }

    /// Someone who tells the truth about the bank's books, and is otherwise unpredictable.
    fn person(&mut self, report: &Report) -> Option<Input> {
        let answer = match (report.status, &report.waiting) {
            (Status::Failed, _) => return None,
            (Status::Finished, _) if self.rng.u32(..4) > 0 => return None,
            (Status::Waiting, _) if self.rng.u32(..30) == 0 => return Some(Input::Cancel("ana".into())),
            _ if self.rng.u32(..8) == 0 => Answer::Correct("limit".into(), one_of(&mut self.rng, &["20", "50"]).into()),
            (_, Some(Waiting { kind: WaitKind::Outcome, id, .. })) => {
                let call = id["r.c".len()..].split('t').next().unwrap().parse().unwrap();
                let receipt = self.rng.bool().then(|| json!({ "id": "R" }).into());
                if self.bank.has_paid(call) { Answer::Done(receipt) } else { Answer::NotDone }
            }
            (_, Some(Waiting { kind: WaitKind::Approval, rules, .. })) if self.rng.u32(..4) > 0 => {
                self.repeats_asked_for += usize::from(rules.iter().any(|rule| rule.contains("repeated")));
                Answer::Approve
            }
            (_, Some(Waiting { kind: WaitKind::Approval, .. })) => Answer::Reject,
            _ => return Some(Input::Recover),
        };
        Some(Input::Person(answer))
    }

    fn check(&self, report: &Report, seen: &mut Seen) {
        let (mut made, mut with_receipt) = (BTreeSet::new(), BTreeSet::new());
        for record in &self.log {
            match &record.event {
                Event::Succeeded { call, .. } => {
                    made.insert(*call);
                    with_receipt.insert(*call);
                }
                Event::Held { call, .. } | Event::Failed { call, took_effect: true, .. } => made.extend([*call]),
                _ => {}
            }
        }
        let books = &self.bank.books;
        let unreported = books.iter().filter(|payment| !made.contains(&payment.call)).count();
        assert!(unreported <= report.unknown.len(), "{unreported} paid, and reported neither as made nor as unknown");
        assert!(with_receipt.iter().all(|call| self.bank.has_paid(*call)), "a receipt for what was not paid");
        let distinct: BTreeSet<_> = books.iter().map(|payment| &payment.what).collect();
        assert!(books.len() - distinct.len() <= self.repeats_asked_for, "paid twice unasked");
        assert!(books.len() <= MOST_PAYMENTS, "paid past the cap");
        if report.status == Status::Finished {
            assert!(["a", "b"].iter().all(|due| distinct.iter().any(|(invoice, _)| invoice == due)), "finished unpaid");
        }

        seen.note(format!("{:?}", report.status));
        for (kind, is_so) in [
            ("paid and unknown", unreported > 0),
            ("at the cap", books.len() == MOST_PAYMENTS),
            ("fallback", self.log.iter().any(|record| is_wire(&record.event))),
        ] {
            if is_so {
                seen.note(kind);
            }
        }
    }
}

fn is_wire(event: &Event) -> bool {
    matches!(event, Event::Proposed { proposal, .. } if &*proposal.action == "wire")
}

fn play(seeds: impl Iterator<Item = u64>) {
    let mut agents = Vec::new();
    for effect in ["write", "irreversible", "write idempotent", "irreversible idempotent"] {
        for extra in ["", "fallback wire", "fallback wire; fails when status == 402"] {
            agents.push((payer(effect, extra), effect.ends_with("idempotent")));
        }
    }
    let revisions = [
        policies(&[]),
        policies(&["package belay.call\nask contains \"large\" if input.args.amount > 20"]),
        policies(&["package belay.call\ndeny contains \"frozen\" if input.action.name == \"pay\""]),
        policies(&["package belay.result\ndeny contains \"screened\" if input.result.id == \"R\""]),
        policies(&["package belay.result\nask contains \"look\" if input.result.id == \"R\""]),
    ];
    let mut seen = Seen::default();
    for seed in seeds {
        let mut rng = Rng::with_seed(seed);
        let (catalog, honours_keys) = one_of(&mut rng, &agents);
        let mut history = History {
            rng,
            catalog,
            revisions: &revisions,
            revision: 0,
            profiles: BTreeMap::from([("default".into(), Route::default())]),
            now: Time::parse("2025-01-01T00:00:00Z").unwrap(),
            log: Vec::new(),
            bank: Bank { honours_keys, ..Bank::default() },
            repeats_asked_for: 0,
        };
        let played = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| history.play(&mut seen)));
        let story = || Vec::from_iter(history.log.iter().map(|record| json!(record.event).to_string())).join("\n");
        assert!(played.is_ok(), "seed {seed}:\n{}", story());
    }
    seen.assert_each(&[
        "Finished",
        "Waiting",
        "Interrupted",
        "Failed",
        "crash",
        "paid and unknown",
        "at the cap",
        "fallback",
    ]);
}

#[test]
fn a_bank_pays_only_what_the_run_reports_and_never_twice_unasked() {
    play(0..600);
}

#[test]
#[ignore = "takes minutes"]
fn the_same_holds_for_a_hundred_thousand_histories() {
    std::thread::scope(|scope| {
        for half in [0..50_000, 50_000..100_000] {
            scope.spawn(|| play(half));
        }
    });
}
