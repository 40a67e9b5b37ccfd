//! After any corrections, a run ends as a fresh one would on the corrected inputs, with the same bookings standing.

use std::collections::BTreeMap;
use std::sync::Arc;

use belay_engine::log::Status;
use belay_engine::report::Report;
use belay_ir::Program;
use fastrand::Rng;
use serde_json::{Value as Json, json};

use super::{Seen, one_of};
use crate::world::*;

/// Each input reaches the booking by another way: an argument, a filter, `requires`, a constraint or a policy.
const AGENT: &str = r#"agent trip {
  input city: string
  input rail_strike: bool
  input has_licence: bool
  input budget: int
  input banned: string
  fact fare: int
  fact ticket: string
  goal "Book the trip" { booked: known(ticket) }
  output { ticket: ticket }
  filter { drop train when rail_strike }
  hard affordable "Within the budget" on plane: args.price * 3 <= budget
  action quote(city: string = city) -> int { effect read; via host; provides fare = result }
  action train(price: int = fare) -> string { effect write; via host; provides ticket = result; undo cancel(id: result) }
  action car(price: int = fare) -> string {
    effect write; requires has_licence; via host; provides ticket = result; undo cancel(id: result)
  }
  action plane(price: int = fare) -> string { effect write; via host; provides ticket = result; undo cancel(id: result) }
  action cancel(id: string) { effect write; via host }
  limits { rounds 100; replans 50 }
}"#;

const POLICY: &str = "package belay.call\ndeny contains \"banned\" if input.action.name == input.inputs.banned";

const VALUES: [(&str, &[&str]); 5] = [
    ("city", &["Rome", "Oslo", "Lisbon"]),
    ("rail_strike", &["true", "false"]),
    ("has_licence", &["true", "false"]),
    ("budget", &["100", "150", "500"]),
    ("banned", &["train", "car", "plane", "none"]),
];

type Inputs = BTreeMap<&'static str, &'static str>;

fn started(program: &Arc<Program>, inputs: &Inputs) -> (World, Report) {
    let mut world = World::of(program.clone());
    world.rego(&[POLICY]).gives("cancel", json!(null));
    world.tool("quote", |args| ok(json!(args["city"].as_str().unwrap().len() * 10)));
    for way in ["train", "car", "plane"] {
        world.tool(way, move |args| ok(json!(format!("{way} at {}", args["price"]))));
    }
    let report = world.start(&Vec::from_iter(inputs.clone()));
    (world, report)
}

/// The bookings that were made and not cancelled.
fn standing(world: &World) -> Vec<String> {
    let mut bookings = Vec::new();
    for (_, call) in world.sent.iter().filter(|(_, call)| call.action() != "quote") {
        let args: Json = call.args().to_json();
        match args["id"].as_str() {
            Some(id) => drop(bookings.remove(bookings.iter().position(|booking| booking == id).unwrap())),
            None => bookings.push(format!("{} at {}", call.action(), args["price"])),
        }
    }
    bookings
}

/// The bookings that these inputs allow, by rules written again here.
fn allowed(inputs: &Inputs) -> Vec<String> {
    let price = inputs["city"].len() * 10;
    let ways = [
        ("train", inputs["rail_strike"] == "false"),
        ("car", inputs["has_licence"] == "true"),
        ("plane", price * 3 <= inputs["budget"].parse().unwrap()),
    ];
    let open = ways.into_iter().filter(|(way, is_open)| *is_open && *way != inputs["banned"]);
    open.map(|(way, _)| format!("{way} at {price}")).collect()
}

#[test]
fn a_corrected_run_ends_as_a_fresh_one() {
    let (program, mut seen) = (compile(AGENT), Seen::default());
    for seed in 0..80 {
        let mut rng = Rng::with_seed(seed);
        let mut inputs: Inputs = VALUES.iter().map(|(name, values)| (*name, one_of(&mut rng, values))).collect();
        let (mut world, _) = started(&program, &inputs);
        for _ in 0..4 {
            let (name, values) = one_of(&mut rng, &VALUES);
            inputs.insert(name, one_of(&mut rng, values));
            let before = standing(&world);
            let (corrected, (fresh_world, fresh)) = (world.correct(name, inputs[name]), started(&program, &inputs));
            let (now, allowed) = (standing(&world), allowed(&inputs));
            let case = format!("seed {seed}, {name} in {inputs:?}: {before:?}, then {now:?}; {:?}", corrected.reason);

            assert_eq!(corrected.status, fresh.status, "{case}");
            assert_eq!(corrected.status == Status::Finished, !allowed.is_empty(), "{case}");
            // A booking that is still allowed is kept, though a fresh run might pick another that is as good.
            if before.iter().any(|booking| allowed.contains(booking)) {
                assert_eq!(now, before, "{case}");
            } else {
                assert_eq!((&now, &corrected.output), (&standing(&fresh_world), &fresh.output), "{case}");
                seen.note(if before.is_empty() { "nothing to undo" } else { name });
            }
        }
    }
    seen.assert_each(&["city", "rail_strike", "has_licence", "budget", "banned", "nothing to undo"]);
}
