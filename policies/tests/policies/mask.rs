//! `system.log.mask`.

use belay_policy::EvalError;
use serde_json::{Value as Json, json};

use crate::load;

fn masked(rules: &str) -> Result<Json, EvalError> {
    let mut entry = json!({ "input": { "args": { "card": "1234", "a/b": 1, "list": [{ "pin": 1 }, 2, 3] } }, "result": { "verdict": "deny" } });
    let policies = load(&[format!("package system.log\n{rules}")]).unwrap();
    assert!(policies.has_mask());
    policies.mask(&mut entry).map(|()| entry)
}

#[test]
fn a_mask_removes_and_replaces_and_says_what_it_did() {
    let entry = masked(
        r#"mask contains "/input/args/card" if input.result.verdict == "deny"
        mask contains "/input/args/a~1b"
        mask contains "/input/args/list/0/pin"
        mask contains "/input/args/list/1"
        mask contains "/input/args/absent"
        mask contains "/input/args/list" if input.result.verdict == "allow"
        mask contains {"op": "upsert", "path": "/result/note/by", "value": "***"}"#,
    );
    let erased = ["/input/args/a~1b", "/input/args/card", "/input/args/list/0/pin", "/input/args/list/1"];
    let expected = json!({
        "input": { "args": { "list": [{}, null, 3] } }, "result": { "verdict": "deny", "note": { "by": "***" } },
        "erased": erased, "masked": ["/result/note/by"],
    });
    assert_eq!(entry.unwrap(), expected);
    assert_eq!(masked("mask contains \"/input\"").unwrap().get("input"), None);
}

#[test]
fn a_mask_that_cannot_be_applied_is_an_error() {
    for rules in [
        "mask contains \"input/args\"",
        "mask contains \"/labels\"",
        "mask contains {\"op\": \"hide\", \"path\": \"/input\"}",
    ] {
        assert!(masked(rules).unwrap_err().to_string().contains("is not a mask"), "{rules}");
    }
    assert!(masked("mask contains \"/input\" if 1 / 0").unwrap_err().to_string().contains("divide by zero"));
}
