//! The policies under `std/`. `.ci/run` has OPA run the same tests.

use std::path::Path;

use belay_policy::{Policies, Stage};
use serde_json::{Value as Json, json};

use crate::{doc, load_files};

fn ready_made(data: &Json) -> Policies {
    let mut pending = vec![Path::new(env!("CARGO_MANIFEST_DIR")).join("std")];
    let mut files = vec![("data.json".to_owned(), data.to_string())];
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else {
            files.push((path.display().to_string(), std::fs::read_to_string(&path).unwrap()));
        }
    }
    load_files(files.iter().map(|(path, text)| (path.clone(), text.as_str()))).unwrap()
}

#[test]
fn they_pass_their_own_tests() {
    let policies = ready_made(&json!({}));
    let tests = policies.tests();
    assert!(tests.len() >= 3 * belay_policy::ready_made().len());
    for test in tests {
        policies.run_test(&test).unwrap_or_else(|failure| panic!("{}: {failure}", test.name));
    }
}

/// Their own tests see them as OPA does, where nothing that is absent denies.
#[test]
fn none_takes_an_action_that_its_settings_leave_out_for_an_absent_limit() {
    let policies = ready_made(&json!({ "std": {
        "caps": { "calls": { "pay": 1 }, "spend": { "pay": { "argument": "amount", "most": 5 } } },
        "grants": { "pay": "payments" },
        "hosts": { "arguments": ["url"], "allow": ["example.com"] },
        "hours": { "zone": "UTC", "for": ["pay"] },
        "order": { "pay": ["find"] },
                "origins": { "arguments": ["iban"] },
"paths": { "arguments": ["path"], "allow": ["docs"] },
        "roles": { "pay": ["clerk"] },
    } }));
    for (action, at_offer, at_call) in [
        ("mail", &[][..], &[][..]),
        ("pay", &["grant_required", "out_of_order", "outside_hours", "role_required"], &["call_cap", "spend_cap"]),
    ] {
        let input = doc(&json!({
            "action": { "name": action, "effect": "write", "tags": ["a"] }, "args": { "to": "bob" }, "now_ns": 0,
            "principal": { "roles": [], "attrs": {} }, "history": [{ "action": "mail", "args": {}, "ok": true }],
        }));
        assert_eq!(Vec::from_iter(policies.decide(Stage::Offer, &input).rules()), at_offer);
        assert_eq!(Vec::from_iter(policies.decide(Stage::Call, &input).rules()), at_call);
    }
}
