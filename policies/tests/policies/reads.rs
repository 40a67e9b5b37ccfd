//! What the rules that apply to an action can read.

use belay_policy::{Names, Stage};
use serde_json::json;

use crate::{doc, load};

fn shown(names: &Names) -> String {
    match names {
        Names::All => "all".into(),
        Names::Only(names) => Vec::from_iter(names.iter().map(|name| &**name)).join(" "),
    }
}

#[test]
fn reads_follow_helpers_and_leave_out_the_rules_of_other_actions() {
    let library =
        "package lib\nunused if input.facts.never\nrisky if input.facts.risk > 1\nover(n) if n > input.inputs.most
        for_mail if { input.action.name == \"mail\"; input.facts.mail }";
    let action = doc(&json!({ "name": "pay", "effect": "write", "tags": ["money"] }));
    for (body, facts, inputs) in [
        ("input.facts.order[input.args.id].late; input.trust.customer == \"verified\"", "customer order", ""),
        ("data.lib.risky; data.lib.over(1)", "risk", "most"),
        ("every n in [1] { count([1 | input.facts.deep]) > n }", "deep", ""),
        ("\"money\" in input.action.tags; input.facts.a", "a", ""),
        ("\"mail\" in input.action.tags; input.facts.a", "", ""),
        ("input.action.effect == \"read\"; input.facts.a", "", ""),
        ("data.lib.for_mail", "", ""),
        ("data.lib.for_mail with input.action.name as \"mail\"", "mail", ""),
        ("input.facts[input.args.name]", "all", ""),
        ("object.get(input.facts, \"risk\", 0) > object.get(input, [\"inputs\", \"most\"], 0)", "all", "all"),
    ] {
        let policies =
            load(&[format!("package belay.call\ndeny contains \"d\" if {{ {body} }}"), library.into()]).unwrap();
        let reads = policies.reads_at(Stage::Call, Some(&action));
        assert_eq!((shown(&reads.facts).as_str(), shown(&reads.inputs).as_str()), (facts, inputs), "{body}");
        assert_eq!(policies.reads_at(Stage::Finish, None), Default::default());
    }
}
