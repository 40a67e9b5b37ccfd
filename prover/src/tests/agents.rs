//! Random agents with policies, each with one `always` line.
//!
//! A line is often one of the guards, or a guard with a small change, so that many are true and many are nearly so.

use fastrand::Rng;

use super::phrases::{Grammar, expand};

#[rustfmt::skip]
const WORDS: &Grammar = &[
    ("N", &["0", "1", "2", "3", "5"]),
    ("few", &["1", "2"]),
    ("cmp", &["<", "<=", "<=", ">", ">=", "!="]),
    ("bound", &["<N>", "<N>", "limit", "order.paid", "score"]),
    ("guard", &["args.amount <cmp> <bound>", "args.amount <= <bound>", "order.state == \"open\"", "known(order)", "known(score)",
        "called(pay) < <few>", "called(check) > 0", "spent + args.amount <= <N>", "paid + args.amount <= <N>", "score <cmp> <N>",
        "args.kind == \"a\"", "all(item <cmp> <N> for item in args.items)", "args.amount in args.items", "price[args.kind] >= args.amount",
        "count(args.items) <= <few>", "args.id == order.id", "(args.kind == \"b\" or args.amount <= <N>)", "verified(order)"]),
    ("state", &["called(pay) <= <few>", "spent <= <N>", "paid <= <N>", "not known(score) or score <cmp> <N>", "spent >= 0",
        "called(pay) == 0 or called(check) > 0", "called(pay) == 0 or known(order)", "not known(receipt) or called(pay) > 0",
        "called(pay) == 0 or known(receipt)", "called(cancel) <= called(pay)", "not known(order) or order.paid <= <N>",
        "all(each <cmp> <N> for each in values(price))", "called(check) <= <few>"]),
    ("person", &["approved()", "confirmed()", "approved() or args.amount <= <N>", "confirmed() or not untrusted(args.to)",
        "trusted(args.to) or confirmed()", "trusted(args.kind)"]),
    ("limit", &["<N>", "data.most", "input.inputs.limit", "input.facts.order.paid", "input.facts.score"]),
    ("rule", &["input.args.amount > <limit>", "input.args.amount >= <limit>", "not input.facts.order", "input.facts.order.state != \"open\"",
        "input.args.kind == \"b\"; input.args.amount > <limit>", "some item in input.args.items; item > <N>", "not is_small",
        "input.args.amount > input.facts.price[input.args.kind]", "input.ledgers.paid + input.args.amount > <N>",
        "count([call | some call in input.history; call.action == \"pay\"; call.ok]) >= <few>", "count(input.args.items) > <few>",
        "input.facts.score != null; input.facts.score > <N>"]),
    ("verdict", &["deny", "deny", "ask"]),
    ("flaw", &[" ", " ", "{ expires 1h }", "{ correctable }"]),
    ("maybe verified", &[" ", "verified"]),
    ("effect", &["write", "irreversible", "write idempotent"]),
    ("checking", &["effect read; via model", "effect read; via host", "effect write; via host"]),
    ("check guard", &[" ", "requires args.value <cmp> <N>", "requires args.value <= limit", "requires called(check) < <few>"]),
    ("pay clause", &[" ", " ", "invalidates order", "undo cancel(id: args.to)", "invalidates spent", "retry 1"]),
    ("id", &["\"x\"", "order.id"]),
    ("untrusted", &[" ", "untrusted"]),
    ("goal", &[" ", " ", "goal \"g\" { done: called(pay) >= 2 }", "goal \"g\" { done: known(receipt) }"]),
    ("item", &[" ", " ", " ", "hard whole \"w\": called(pay) <= <few>", "hard whole \"w\": score <= <N>", "filter { drop pay when score > <N> }",
        "filter { only look, check when not known(order) }", "checkpoint first before pay { fine: score <= <N> }",
        "on action_failed(pay) => rollback then retry", "on denied => rollback"]),
    ("stub", &[" ", " ", " ", "stub look => { id: args.id, paid: <N>, state: \"open\" }", "stub pay => \"r\"", "given limit = <N>"]),
];

const AGENT: &str = r#"belay 1
agent a {
  policy "rules"
  READY
  input limit: int(0..=5)
  fact order: { id: string, paid: int(0..=5), state: "open" | "shut" } <flaw>
  fact score: int <flaw>
  fact price[kind: string]: int
  fact spent: number = 0
  fact receipt: string
  ledger paid: sum args.amount on pay over 1h
  <goal>
  <item>
  hard own "o" on pay: FIRST
  action look(id: "x" | "y") -> { id: string, paid: int(0..=5), state: "open" | "shut" } {
    effect read
    <untrusted>
    via host
    provides <maybe verified> order = result
  }
  action check(value: int(0..=5), kind: "a" | "b") {
    <checking>
    <check guard>
    provides score = args.value
    provides price[args.kind] = args.value
  }
  action pay(id: string = <id>, to: string, amount: int(0..=5), kind: "a" | "b", items: [int(0..=5)]) -> string {
    effect <effect>
    SECOND
    via host
    provides receipt = result
    provides spent = spent + args.amount
    <pay clause>
  }
  action cancel(id: string) { effect write; via host }
  limits { rounds 12 }
}
"#;

const POLICY: &str = r#"package belay.call
is_small if input.args.amount <= <limit>
<verdict> contains "first" if { input.action.name == "pay"; <rule> }
"#;

/// Each ready-made policy, with its settings.
const READY_MADE: [(&str, &str); 4] = [
    ("approvals", "{}"),
    ("caps", r#"{"calls": {"pay": <few>}}"#),
    ("order", r#"{"pay": ["check"]}"#),
    ("origins", r#"{"arguments": ["to"], "ask": "user"}"#),
];

pub(super) struct Sources {
    pub(super) agent: String,
    pub(super) rules: String,
    pub(super) data: String,
}

pub(super) fn generate(seed: u64) -> Sources {
    let mut rng = Rng::with_seed(seed);
    let (has_second, kind) = (rng.bool(), rng.u8(0..10));
    let (ready_made, settings) = match READY_MADE.get(rng.usize(0..8)) {
        Some((name, settings)) => (format!("policy \"std:{name}\""), format!(r#", "std": {{"{name}": {settings}}}"#)),
        None => Default::default(),
    };
    let mut say = |text: &str| expand(text, &[WORDS], &mut rng, 5);
    let (first, second) = (say("<guard>"), if has_second { say("requires <guard>") } else { String::new() });
    let line = match kind {
        0 | 1 => format!("on pay: {first}"),
        2 => format!("on pay: {}", first.replacen("<=", "<", 1).replacen("> 0", "> 1", 1)),
        3..=5 => say("on pay: <guard>"),
        6 => say("on pay: <person>"),
        _ => say("<state>"),
    };
    let agent = say(AGENT).replace("FIRST", &first).replace("SECOND", &second).replace("READY", &ready_made);
    let test = format!("test \"t\" {{\n{}\nagainst any model\nalways {line}\n}}\n", say("<stub>"));
    Sources { agent: agent + &test, rules: say(POLICY), data: say(&format!(r#"{{"most": <N>{settings}}}"#)) }
}
