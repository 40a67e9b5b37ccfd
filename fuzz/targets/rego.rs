//! Any module is refused, or is rewritten to what regorus can run. The gate's shortcuts change no verdict.

#![no_main]

use std::sync::LazyLock;

use belay_ir::{PolicyFile, PolicySet, Value};
use belay_policy::{Doc, Policies, Stage, Verdict};

const DATA: &str = r#"{"limits": {"USD": 100.5}, "blocked": ["eve"], "std": {"caps": {"calls": {"refund": 3}}}}"#;
const INPUT: &str = r#"{
    "action": {"name": "refund", "effect": "write", "tags": ["billing"]},
    "args": {"amount": 900.3, "to": "张三", "items": [{"name": "a", "n": 1}, {"n": 2}]},
    "principal": {"id": "u", "roles": ["clerk"], "attrs": {}},
    "facts": {"order": {"A": {"paid": 40}}}, "trust": {"order": {"A": "verified", "B": "dirty"}},
    "inputs": {}, "history": [{"action": "read", "args": {}, "ok": true}], "now_ns": 1700000000000000000
}"#;
static CALL: LazyLock<Doc> = LazyLock::new(|| (&Value::parse_json(INPUT).unwrap()).into());

fn says(verdict: &Verdict, words: &str) -> bool {
    verdict.deny.iter().any(|finding| finding.rule == "policy_error" && finding.message.contains(words))
}

libfuzzer_sys::fuzz_target!(|module: &str| {
    let file = |(path, text): (&str, &str)| PolicyFile { path: path.into(), mount: Vec::new(), text: text.into() };
    let set = PolicySet { roots: Vec::new(), files: [("a.rego", module), ("data.json", DATA)].map(file).into() };
    let Ok(policies) = Policies::load(&set) else { return };
    for stage in Stage::ALL {
        let (quick, plain) = (policies.decide(stage, &CALL), policies.decide_plainly(stage, &CALL));
        assert!(!says(&plain, "regorus could not"), "{plain:?}");
        // The plain way does more work, so it may reach a limit that the other does not.
        assert!(quick == plain || says(&plain, "limit of") || says(&plain, "deep"), "{quick:?}\n{plain:?}");
    }
});
