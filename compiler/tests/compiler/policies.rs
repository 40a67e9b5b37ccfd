//! Rego typed against an agent. Each case is some Rego and what is marked in it.

use crate::{compile_files, marks};

const SHOP: &str = r#"belay 1
agent shop {
  policy "policies"
  input region: "cn" | "eu"
  input coupon: string?
  fact customer: { id: string, tier: "gold" | "plain", locked: bool }
  fact order: { paid: number, wait: duration, items: [{ sku: string }] }
  fact risk: number
  fact note[id: string]: string
  fact receipt: string
  goal "Refund" { done: known(receipt) }
  output { receipt: receipt }
  /// Finds the customer.
  action find(email: string) -> { id: string, tier: "gold" | "plain", locked: bool } { effect read; via host; provides customer = result }
  /// Reads an order.
  action read(owner: string = customer.id) -> { paid: number, wait: duration, items: [{ sku: string }] } {
    effect read; via host; provides order = result
  }
  /// Scores the risk.
  action score(id: string) -> number { tags #fraud; effect read; via host; provides risk = result; provides note[args.id] = raw }
  /// Pays money back.
  action refund(amount: number, how: "card" | "cash", memo: string?, extra: json) -> string {
    tags #billing; effect irreversible; requires known(order); via host; provides receipt = result
  }
}"#;

const DATA: &str = r#"{"limits": {"refund": 200, "quoted": "200"}, "ways": ["Cash"], "banned": ["drop_table"], "caps": {"refnud": 1}}"#;

fn found(files: &[(&str, &str)]) -> Vec<String> {
    let mut marks = marks(files, &compile_files(files));
    marks.retain(|mark| !mark.starts_with("unused-fact"));
    marks.iter().map(|mark| mark.trim_start_matches("policy-").into()).collect()
}

#[track_caller]
fn module(stage: &str, cases: &[(&str, &[&str])]) {
    let mut wrong = Vec::new();
    for (rules, expected) in cases {
        let rego = format!("package belay.{stage}\n{rules}\n");
        let found = found(&[("a.agent", SHOP), ("policies/a.rego", &rego), ("policies/data.json", DATA)]);
        wrong.extend((found != *expected).then(|| format!("{rules}\n  gave {found:?}, not {expected:?}")));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Each case is the rest of the body of a rule on `refund`.
#[track_caller]
fn on_refund(cases: &[(&str, &[&str])]) {
    let rules: Vec<String> = cases
        .iter()
        .map(|(body, _)| format!("deny contains \"no\" if {{ input.action.name == \"refund\"; {body} }}"))
        .collect();
    module("call", &rules.iter().zip(cases).map(|(rule, (_, expected))| (&**rule, *expected)).collect::<Vec<_>>());
}

#[test]
fn a_name_that_does_not_exist_is_found_wherever_it_is_reached_from() {
    on_refund(&[
        ("input.args.email == \"a\"", &["unknown-field email"]),
        ("input.args[\"amont\"] > 1", &["unknown-field amont"]),
        ("input.arg.amount > 1", &["unknown-field arg"]),
        ("input.facts.ordr.paid > 1", &["unknown-field ordr"]),
        ("input.facts.region == \"cn\"", &["unknown-field region"]),
        ("o := input.facts.order; o.payd > 1", &["unknown-field payd"]),
        ("o = input.facts.order; o.paid.cents > 1", &["unknown-field cents"]),
        ("some item in input.facts.order.items; item.skew == \"a\"", &["unknown-field skew"]),
        ("input.facts.order.items[_].skew == \"a\"", &["unknown-field skew"]),
        ("input.facts.order.items[0].skew == \"a\"", &["unknown-field skew"]),
        ("every item in input.facts.order.items { item.skew == \"a\" }", &["unknown-field skew"]),
        ("count([c | some c in input.history; c.args.amont > 1]) > 1", &["unknown-field amont"]),
        ("not \"boss\" in input.principal.role", &["unknown-field role"]),
        ("input.run.usage.token > 1", &["unknown-field token"]),
        ("object.get(input, [\"args\", \"amont\"], 0) > 1", &["unknown-field amont"]),
        ("input.args.amount > data.limits.refnd", &["unknown-field refnd"]),
        ("input.args.amount > data.ceiling", &["unknown-field ceiling"]),
        ("input.args.amont > 1; input.args.hw == \"card\"", &["unknown-field amont", "unknown-field hw"]),
    ]);
    module(
        "call",
        &[
            ("import input.facts.order as o\ndeny contains \"no\" if o.payd > 1", &["unknown-field payd"]),
            ("import input.args\ndeny contains \"no\" if args.amont > 1", &["unknown-field amont"]),
            ("the_order := input.facts.order\ndeny contains \"no\" if the_order.payd > 1", &["unknown-field payd"]),
            ("dear(o) if o.payd > 1\ndeny contains \"no\" if dear(input.facts.order)", &["unknown-field payd"]),
            (
                "found contains c if some c in input.history\ndeny contains \"no\" if found[_].acton == \"read\"",
                &["unknown-field acton"],
            ),
            ("deny contains sprintf(\"%v\", [input.args.amont]) if input.args.amount > 1", &["unknown-field amont"]),
            (
                "deny contains \"no\" if { input.args.email == \"a\"; input.action.name == \"refund\" }",
                &["unknown-field email"],
            ),
            (
                "is(name) if input.action.name == name\ndeny contains \"no\" if { is(\"refund\"); input.args.email }",
                &["unknown-field email"],
            ),
            ("denny contains \"no\" if input.args.amount > 1", &["unknown-field denny"]),
            ("deny contains {\"rule\": \"r\", \"mesage\": \"m\"} if input.args.amount > 1", &["unknown-field mesage"]),
        ],
    );
}

#[test]
fn actions_tags_and_choices_must_exist() {
    module(
        "call",
        &[
            (
                "deny contains \"no\" if { input.action.name == \"refnud\"; input.args.amount > 1 }",
                &["unknown-action refnud"],
            ),
            ("ask contains \"no\" if input.action.name in {\"refund\", \"erase\"}", &["unknown-action erase"]),
            (
                "risky := {\"refund\", \"scor\"}\nask contains \"no\" if risky[input.action.name]",
                &["unknown-action scor"],
            ),
            ("ask contains \"no\" if \"biling\" in input.action.tags", &["unknown-action biling"]),
            ("ask contains \"no\" if input.action.tags[_] == \"#billing\"", &["unknown-action #billing"]),
            ("ask contains \"no\" if input.action.name != \"refnud\"", &["unknown-action refnud"]),
            ("ask contains \"no\" if input.history[_].action == \"reed\"", &["unknown-action reed"]),
            ("ask contains \"no\" if input.action.effect == \"irreversable\"", &["type-mismatch irreversable"]),
            ("ask contains \"no\" if input.inputs.region == \"us\"", &["type-mismatch us"]),
            ("ask contains \"no\" if not input.trust.risk == \"verifed\"", &["type-mismatch verifed"]),
            ("ask contains \"no\" if input.args.how in data.ways", &["type-mismatch Cash"]),
            ("ask contains \"no\" if data.caps[input.action.name] > 0", &["unknown-action refnud"]),
            (
                "ask contains \"no\" if { input.action.name == \"refund\"; input.action.name == \"read\" }",
                &["unknown-action input.action.name == \"read\""],
            ),
            ("ask contains {\"rule\": \"r\", \"of\": \"boss\"} if input.args.amount > 1", &["type-mismatch boss"]),
        ],
    );
}

#[test]
fn kinds_that_cannot_match() {
    on_refund(&[
        ("input.args.amount == \"5\"", &["type-mismatch 5"]),
        ("input.args.amount > data.limits.quoted", &["type-mismatch input.args.amount > data.limits.quoted"]),
        ("input.args.how == input.args.amount", &["type-mismatch input.args.how == input.args.amount"]),
        ("input.facts.customer.locked == \"true\"", &["type-mismatch true"]),
        ("input.principal.roles == \"boss\"", &["type-mismatch boss"]),
        ("input.facts.order.wait > \"10s\"", &["type-mismatch input.facts.order.wait > \"10s\""]),
        ("count(input.history) > \"3\"", &["type-mismatch count(input.history) > \"3\""]),
        ("contains(input.principal.roles, \"boss\")", &["type-mismatch input.principal.roles"]),
        ("\"c\" in input.args.how", &["type-mismatch input.args.how"]),
        ("input.args.how + 1 > 2", &["type-mismatch input.args.how"]),
        ("startswith(input.args.how)", &["unknown-function startswith"]),
    ]);
    module(
        "call",
        &[
            ("deny if input.args.amount > 1", &["type-mismatch deny"]),
            ("a if b\nb if a\ndeny contains \"no\" if a", &["cycle a"]),
        ],
    );
}

#[test]
fn each_stage_has_its_own_input() {
    module("offer", &[("deny contains \"no\" if input.args.amount > 1", &["unknown-field args"])]);
    module(
        "model",
        &[
            ("deny contains \"no\" if input.action.name == \"refund\"", &["unknown-field action"]),
            ("deny contains \"no\" if input.model.purpose == \"juge\"", &["type-mismatch juge"]),
            ("deny contains \"no\" if input.model.profile == \"overseas\"", &[]),
        ],
    );
    module(
        "finish",
        &[
            ("deny contains \"no\" if input.output.recipt == \"\"", &["unknown-field recipt"]),
            ("deny contains \"no\" if input.facts.order.paid > 5", &[]),
            ("deny contains \"no\" if input.facts.risk > 5", &[]),
        ],
    );
    module(
        "result",
        &[
            (
                "deny contains \"no\" if { input.action.name == \"find\"; input.result.teir == \"gold\" }",
                &["unknown-field teir"],
            ),
            (
                "deny contains \"no\" if { input.action.name == \"find\"; is_string(input.result); contains(input.result, \"@\") }",
                &[],
            ),
            ("deny contains \"no\" if input.args.amount > 5", &["may-lapse deny"]),
        ],
    );
}

#[test]
fn what_cannot_be_followed_or_may_be_meant_is_left_alone() {
    on_refund(&[
        ("input.args.extra.any.thing[0] == 5", &[]),
        ("input.principal.attrs.team == \"a\"", &[]),
        ("some key, value in input.args; startswith(key, \"a\"); is_string(value); contains(value, \"b\")", &[]),
        ("object.get(input.args, \"how\", \"none\") == \"none\"", &[]),
        ("object.get(input.args, \"url\", \"\") != \"\"", &[]),
        ("data.freeze", &[]),
        ("not data.switched_off; input.args.amount > data.limits.refund", &[]),
        ("x > 1; x = input.args.amount", &[]),
        ("[a, b] := split(input.args.how, \"-\"); a == b", &[]),
        ("walk(input.args, [_, value]); value == 1", &[]),
        ("input.agent.name == \"another\"; input.args.other > 1", &[]),
        ("input.facts.risk != null; input.facts.risk > 1", &[]),
    ]);
    module(
        "call",
        &[
            ("deny contains \"no\" if input.action.name in data.banned", &[]),
            (
                "who := input.args.email\nwho := input.args.id\ndeny contains \"no\" if { input.action.name in {\"find\", \"score\"}; who == \"a\" }",
                &[],
            ),
            (
                "big(x) if { is_number(x); x > 5 }\nbig(x) if { is_string(x); count(x) > 5 }\ndeny contains \"no\" if big(input.args.amount)",
                &[],
            ),
            ("default most := 5\nmost := data.most\ndeny contains \"no\" if input.args.amount > most", &[]),
            (
                "deny contains \"no\" if input.args.amount > 1\ntest_it if count(deny) == 0 with input as {\"args\": {\"amont\": 1}}",
                &[],
            ),
            ("default allow := false\nallow if input.action.effect == \"read\"\nallow if input.args.amount < 5", &[]),
            (
                "checks[name] := input.args[name] if some name in [\"amount\", \"url\"]\ndeny contains \"no\" if count(checks) > 1",
                &[],
            ),
        ],
    );
}

#[test]
fn a_rule_that_the_gate_lets_fall_silent_is_reported_unless_that_is_seen_to() {
    on_refund(&[
        ("input.args.memo == \"x\"", &["may-lapse memo"]),
        ("input.inputs.coupon == \"x\"", &["may-lapse coupon"]),
        ("not input.args.memo in {\"x\"}", &["may-lapse memo"]),
        ("input.args.memo != null; not input.args.memo in {\"x\"}", &[]),
        ("input.args.memo; contains(input.args.memo, \"x\")", &[]),
        ("not input.args.memo", &[]),
        // The gate itself withholds the call for these.
        ("input.facts.risk > 5", &[]),
        ("input.facts.note[\"a\"] == \"bad\"", &[]),
        ("not input.facts.risk <= 5", &[]),
        ("input.args.how > input.inputs.coupon", &[]),
    ]);
    module(
        "call",
        &[
            ("deny contains sprintf(\"%v\", [input.args.memo]) if input.args.amount > 1", &[]),
            (
                "deny contains \"no\" if { input.action.name in {\"refund\", \"find\"}; input.args.amount > 1 }",
                &["may-lapse amount"],
            ),
            (
                "bad contains \"no\" if input.args.memo == \"x\"\ndeny contains why if some why in bad",
                &["may-lapse memo"],
            ),
            (
                "deny contains \"a\" if input.args.memo == \"x\"\ndeny contains \"b\" if { \"billing\" in input.action.tags; not input.args.memo }",
                &[],
            ),
            ("warn contains \"no\" if input.args.memo == \"x\"", &[]),
            ("deny contains \"no\" if input.args.memo == \"x\" # belay: allow(policy-may-lapse)", &[]),
        ],
    );
    module(
        "model",
        &[
            ("deny contains \"no\" if input.facts.risk > 5", &["may-lapse risk"]),
            ("deny contains \"no\" if { input.facts.risk != null; input.facts.risk > 5 }", &[]),
        ],
    );
}

#[test]
fn a_pattern_that_cannot_compile_is_an_error_wherever_it_is_written() {
    on_refund(&[
        ("regex.match(`a(?!b)`, input.args.how)", &["syntax a(?!b)"]),
        ("glob.match(\"[a-z0-9]\", [], input.args.how)", &["syntax [a-z0-9]"]),
        ("pattern := `(a`; regex.match(pattern, input.args.how)", &["syntax (a"]),
        ("some pattern in [`a`, `b**`]; regex.match(pattern, input.args.how)", &["syntax b**"]),
        ("regex.match(`^[\\w-.]{0,100}$`, input.args.how)", &[]),
    ]);
}

#[test]
fn the_expressions_of_a_template_string_are_typed() {
    module(
        "call",
        &[("deny contains $\"退款 {input.args.amont}\" if input.args.amount > 1", &["unknown-field amont"])],
    );
}

#[test]
fn a_provider_that_is_always_denied_breaks_the_goal() {
    let lost: &[&str] = &["unreachable-goal known(receipt)"];
    module(
        "call",
        &[
            ("deny contains \"no\" if input.action.name == \"find\"", lost),
            ("reads if input.action.effect == \"read\"\ndeny contains \"no\" if not reads", lost),
            ("allow if input.action.effect == \"read\"", lost),
            ("deny contains \"no\" if \"fraud\" in input.action.tags", &["dead-action score"]),
            ("deny contains \"no\" if { input.action.name == \"find\"; not \"staff\" in input.principal.roles }", &[]),
            ("ask contains \"no\" if input.action.name == \"find\"", &[]),
        ],
    );
}

#[test]
fn a_shared_policy_needs_a_name_in_only_one_of_its_agents() {
    let agent = |name: &str, action: &str| {
        format!(
            "belay 1\nagent {name} {{\npolicy \"../rules\"\n/// Does it.\naction {action} {{ effect read; via host }}\n}}"
        )
    };
    let (pay, mail) = (agent("pay", "pay(amount: int)"), agent("mail", "mail(to: string)"));
    let with = |rules: &str| {
        found(&[
            ("a/pay.agent", &pay),
            ("b/mail.agent", &mail),
            ("rules/r.rego", &format!("package belay.call\n{rules}")),
        ])
    };
    assert_eq!(with("deny contains \"no\" if { input.action.name == \"mail\"; input.args.to == \"x\" }"), [""; 0]);
    assert_eq!(
        with("deny contains \"no\" if { input.action.name == \"pay\"; input.args.to == \"x\" }"),
        ["unknown-field to"]
    );
    assert_eq!(with("deny contains \"no\" if input.action.name == \"post\""), ["unknown-action post"]);
}

#[test]
fn a_policy_is_checked_against_the_sub_agents_that_it_binds() {
    let agents = r#"belay 1
      agent outer {
        policy "policies"
        /// Has it filed.
        action delegate() { effect write; via agent inner }
      }
      agent inner {
        fact id: string
        goal "g" { filed: known(id) }
        /// Files it.
        action file(pages: int) -> string { effect write; via host; provides id = result }
      }"#;
    assert_eq!(
        found(&[
            ("a.agent", agents),
            ("policies/a.rego", "package belay.call\ndeny contains \"no\" if input.args.pages > 9")
        ]),
        [""; 0]
    );
    assert_eq!(found(&[("a.agent", agents)]), ["ungated-write file"]);
}

#[test]
fn a_broken_file_neither_hides_nor_causes_faults_in_the_others() {
    let rules = "package belay.call\nimport data.lib\ndeny contains \"no\" if { lib.big; input.args.amont > 1 }";
    assert_eq!(
        found(&[("a.agent", SHOP), ("policies/a.rego", rules), ("policies/lib.rego", "package lib\nbig if { = }")]),
        ["unknown-field amont", "syntax "]
    );
    let rules =
        "package belay.call\ndeny contains \"no\" if { input.action.name == \"refund\"; input.args.amount > 1 }";
    assert_eq!(
        found(&[("a.agent", &SHOP.replace("amount: number", "amount number")), ("policies/a.rego", rules)]).len(),
        1
    );
}

#[test]
fn helpers_that_double_at_each_level_do_not_hang_the_check() {
    let chain: String = (0..40).map(|level| format!("r{level} := r{0} + r{0}\n", level + 1)).collect();
    module(
        "call",
        &[(
            &format!("{chain}r40 := 1\ndeny contains \"no\" if {{ r0 > 1; input.args.amont > 1 }}"),
            &["unknown-field amont"],
        )],
    );
}

#[test]
fn the_settings_of_a_ready_made_policy_are_checked() {
    let with = |root: &str, data: &str| {
        let agent = SHOP
            .replace("policy \"policies\"", &format!("policy \"{root}\", \"policies\""))
            .replace("requires known(order); ", "");
        found(&[("a.agent", &agent), ("policies/data.json", data)])
    };
    assert_eq!(with("std:approvals", "{}"), [""; 0]);
    assert_eq!(with("std:aprovals", "{}"), ["unknown-name \"std:aprovals\""]);
    assert_eq!(with("std:approvals", r#"{"std": {"approvals": {"except": ["refund"]}}}"#), ["ungated-write refund"]);
    assert_eq!(with("std:roles", "{}"), ["type-mismatch \"std:roles\""]);
    assert_eq!(with("std:roles", r##"{"std": {"roles": {"#biling": ["a"]}}}"##), ["unknown-action #biling"]);
    assert_eq!(
        with("std:caps", r#"{"std": {"caps": {"spend": {"refund": {"argument": "sum", "most": 5}}}}}"#),
        ["unknown-field sum"]
    );
    assert_eq!(with("std:hours", r#"{"std": {"hours": {"zone": "Asia/Beijing"}}}"#), ["type-mismatch \"std:hours\""]);
    assert_eq!(with("std:hours", r#"{"std": {"hours": {"zone": "Asia/Shanghai"}}}"#), [""; 0]);
}

#[test]
fn rules_that_no_agent_takes_are_reported() {
    let (agent, rules) = (SHOP.replace("policy \"policies\"", ""), "package belay.call\nask contains \"sure\" if true");
    assert_eq!(found(&[("a.agent", &agent), ("policies/a.rego", rules)]), ["may-lapse shop"]);
    assert_eq!(found(&[("a.agent", &agent), ("policies/a.rego", rules), ("b.agent", SHOP)]), [""; 0]);
}

#[test]
fn a_helper_is_read_for_what_it_can_give() {
    module(
        "call",
        &[
            ("found contains \"no\" if input.args.amount > 1\ndeny := found", &[]),
            ("deny := {why | input.args.amount > 1; why := \"no\"}", &[]),
            ("most := null\ndeny contains \"no\" if { most != null; input.args.amount > most }", &[]),
            ("rank(\"card\") := 1\nrank(\"voucher\") := 0\ndeny contains \"no\" if rank(input.args.how) < 1", &[]),
            ("deny contains \"no\" if { \"memo\" in object.keys(input.args); input.args.memo == \"x\" }", &[]),
            (
                "has(o, key) if _ = o[key]\ndeny contains \"no\" if { has(input.args, \"memo\"); input.args.memo == \"x\" }",
                &[],
            ),
            ("default small := false\nsmall if input.args.amount < 1\ndeny contains \"no\" if small == false", &[]),
            ("small if input.args.amount < 1\ndeny contains \"no\" if small == false", &["type-mismatch false"]),
            ("fine contains 1 if input.args.amount < 1\ndeny contains \"no\" if not fine", &["type-mismatch fine"]),
            (
                "level := \"high\" if { input.args.amount > 1 } else := \"low\"\ndeny contains \"no\" if level == \"hihg\"",
                &["type-mismatch hihg"],
            ),
            ("is_big if input.args.amount > 1\ndeny contains \"no\" if is_bgi", &["unknown-field is_bgi"]),
            ("deny_large contains \"no\" if input.args.amount > 1", &["unknown-field deny_large"]),
            ("deny contains why if why := \"too \" + input.args.how", &["type-mismatch \"too \""]),
        ],
    );
}

#[test]
fn rules_and_settings_that_nothing_reads_are_reported() {
    let stray = "package payments\ndeny contains \"no\" if input.args.amount > 1";
    assert_eq!(found(&[("a.agent", SHOP), ("policies/a.rego", stray)]), ["may-lapse deny"]);
    let agent = SHOP.replace("policy \"policies\"", "policy \"std:approvals\", \"policies\"");
    for (data, key) in [
        (r#"{"std": {"approval": {}}}"#, "approval"),
        (r#"{"approvals": {}}"#, "approvals"),
        (r#"{"std": {"roles": {}}}"#, "roles"),
    ] {
        assert_eq!(found(&[("a.agent", &agent), ("policies/data.json", data)]), [format!("unknown-field {key}")]);
    }
    let open = SHOP.replace("requires known(order); ", "");
    assert_eq!(
        found(&[("a.agent", &open), ("policies/a.rego", "package belay.call\ndefault allow := true")]),
        ["ungated-write refund"]
    );
}

#[test]
fn yaml_keys_are_merged() {
    let rules = "package belay.call\ndeny contains \"no\" if input.args.amount > data.own.most";
    assert_eq!(
        found(&[
            ("a.agent", SHOP),
            ("policies/a.rego", rules),
            ("policies/data.yaml", "base: &b\n  most: 1\nown:\n  <<: *b\n")
        ]),
        [""; 0]
    );
}
