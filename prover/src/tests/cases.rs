//! Small agents whose lines are known to be true or false.

use super::{Built, deadline, solver};
use crate::{Outcome, Prover};

/// Each line starts with what is expected of it. `agent` is what is inside the agent.
#[track_caller]
fn check(agent: &str, (rules, data): (&str, &str), setting: &str, lines: &[&str]) -> Vec<String> {
    let (mut solver, mut examples) = (solver(), Vec::new());
    for line in lines {
        let (expected, line) = line.split_once(' ').unwrap();
        let source = format!(
            "belay 1\nagent a {{\n{agent}\n}}\ntest \"t\" for a {{\n{setting}\nagainst any model\nalways {line}\n}}"
        );
        let built = Built::of(&source, &format!("package belay.call\n{rules}"), data)
            .unwrap_or_else(|errors| panic!("{errors}"));
        let test = &built.program.tests[0];
        let mut prover =
            Prover { solver: &mut solver, program: &built.program, setting: built.setting(), is_thorough: true };
        let (result, said) = match prover.line(test, test.lines.len() - 1, deadline()) {
            Outcome::Proved(proof) => ("proved", proof.rests_on.join("\n")),
            Outcome::Refuted(found) => ("refuted", found.lines.join("\n")),
            Outcome::Unknown(obstacle) => (if obstacle.is_vacuous { "vacuous" } else { "unknown" }, obstacle.why),
        };
        assert_eq!(result, expected, "{line}\n{said}");
        examples.push(said);
    }
    examples
}

const NO_RULES: (&str, &str) = ("", "{}");
const PAY: &str = "action pay(amount: number(0..)) { effect irreversible; via host }";

#[test]
#[ignore = "needs Z3"]
fn a_guard_that_leaks_at_one_value_is_refuted() {
    let agent = format!("hard cap \"c\" on pay: args.amount <= 100 or args.amount * 3 - 7 == 220550\n{PAY}");
    assert!(check(&agent, NO_RULES, "", &["refuted on pay: args.amount <= 100"])[0].contains("pay(amount: 73519)"));
    let rules = "deny contains \"no\" if { input.args.amount > 100; input.args.amount + 1 != 73520 }";
    let said = check(
        &format!("policy \"rules\"\n{PAY}"),
        (rules, "{}"),
        "",
        &["refuted on pay: args.amount <= 100", "proved on pay: args.amount <= 73519"],
    );
    assert!(said[0].contains("pay(amount: 73519)") && said[1].contains("rules.rego:2"), "{said:?}");
}

#[test]
#[ignore = "needs Z3"]
fn a_fault_that_needs_four_steps_in_order_is_refuted() {
    let step = |name: &str, from: u8| {
        format!(
            "action {name}(code: int) {{ effect write; requires stage == {from} and args.code * 2 == {}; via host; provides stage = {} }}\n",
            1000 + 34 * u32::from(from),
            from + 1
        )
    };
    let steps = [step("one", 0), step("two", 1), step("three", 2), step("four", 3)].concat();
    let agent = format!("fact stage: int = 0\nhard cap \"c\" on pay: args.amount <= 100 or stage == 4\n{steps}{PAY}");
    let said =
        check(&agent, NO_RULES, "", &["refuted on pay: args.amount <= 100", "proved stage <= 4", "refuted stage < 4"]);
    assert_eq!(said[0].matches("model picks").count(), 5, "{}", said[0]);
}

#[test]
#[ignore = "needs Z3"]
fn a_check_on_a_fact_that_has_since_been_corrected_is_refuted() {
    let agent = |requires| {
        format!(
            "input amount: number\naction check() {{ effect write; requires amount <= 100; via host }}
            action pay(sum: number = amount) {{ effect irreversible; requires {requires}; via host }}"
        )
    };
    let said = check(
        &agent("called(check) > 0"),
        NO_RULES,
        "",
        &["refuted on pay: args.sum <= 100", "proved on pay: args.sum == amount"],
    );
    assert!(said[0].contains("user corrects amount"), "{}", said[0]);
    check(&agent("amount <= 100"), NO_RULES, "", &["proved on pay: args.sum <= 100"]);
}

#[test]
#[ignore = "needs Z3"]
fn a_cap_that_forgets_earlier_runs_is_refuted_by_two() {
    let agent = format!(
        "ledger paid: sum args.amount on pay per principal.id over 24h
        fact due: number
        action look() -> number {{ effect read; via host; provides due = result }}
        hard daily \"d\" on pay: args.amount <= due and args.amount * 7 == 1337
        goal \"g\" {{ done: called(pay) == 1 }}\n{PAY}"
    );
    let said = check(&agent, NO_RULES, "", &["refuted paid <= 200", "refuted on pay: paid + args.amount <= 200"]);
    assert!(
        said.iter().all(|test| test.matches("pay(amount: 191)").count() == 2 && test.contains("new run")),
        "{said:?}"
    );
}

#[test]
#[ignore = "needs Z3"]
fn an_approval_is_proved_for_its_role_and_no_other() {
    let rules = r#"ask contains {"rule": "large", "role": "finance"} if input.args.amount > 100
        ask contains "any" if input.args.amount > 10"#;
    let lines = [
        "proved on pay: args.amount <= 100 or approved(\"finance\")",
        "proved on pay: args.amount <= 10 or approved(\"approver\")",
        "refuted on pay: args.amount <= 10 or approved(\"finance\")",
        "refuted on pay: args.amount <= 100 or approved(\"legal\")",
        "refuted on pay: not approved(\"finance\")",
    ];
    check(&format!("policy \"rules\"\n{PAY}"), (rules, "{}"), "", &lines);
}

#[test]
#[ignore = "needs Z3"]
fn counts_and_totals_are_proved_by_induction() {
    let agent = "fact spent: number = 0
        ledger paid: sum args.amount on pay per principal.id over 24h
        hard daily \"d\" on pay: paid + args.amount <= 200
        hard own \"o\" on pay: spent + args.amount <= 300
        action check() { effect write; via host }
        action pay(amount: number(0..)) {
          effect irreversible; requires called(pay) < 3 and called(check) > 0; via host; provides spent = spent + args.amount
        }";
    let lines = [
        "proved paid <= 200",
        "refuted paid < 200",
        "proved spent <= 300",
        "refuted spent <= 200",
        "proved called(pay) <= 3",
        "refuted called(pay) <= 2",
        "proved called(pay) == 0 or called(check) > 0",
    ];
    let said = check(agent, NO_RULES, "", &lines);
    assert!(said[0].contains("`daily`") && said[2].contains("`own`") && said[3].contains("wait"), "{said:?}");
}

#[test]
#[ignore = "needs Z3"]
fn what_a_guard_says_of_an_argument_holds_of_the_fact_that_keeps_it() {
    let agent = "fact offer: number { expires 1h }
        action propose(sum: number) { effect read; requires args.sum <= 50; via model; provides offer = args.sum }
        action pay(amount: number = offer) { effect irreversible; via host }";
    let lines = [
        "proved on pay: args.amount <= 50",
        "refuted on pay: args.amount < 50",
        "refuted called(pay) == 0 or known(offer)",
    ];
    check(agent, NO_RULES, "", &lines);
}

#[test]
#[ignore = "needs Z3"]
fn a_write_that_is_sent_again_keeps_its_arguments_and_counts_itself() {
    let agent = "input target: string
        action put(to: string = target) { effect write idempotent; requires called(put) == 0; via host }";
    for line in ["on put: called(put) == 0", "on put: args.to == target"] {
        let built = Built::of(
            &format!("belay 1\nagent a {{\n{agent}\n}}\ntest \"t\" {{\nagainst any model\nalways {line}\n}}"),
            "",
            "",
        )
        .unwrap();
        let mut prover =
            Prover { solver: &mut solver(), program: &built.program, setting: built.setting(), is_thorough: true };
        assert!(!matches!(prover.line(&built.program.tests[0], 1, deadline()), Outcome::Proved(_)), "{line}");
    }
}

#[test]
#[ignore = "needs Z3"]
fn a_rule_that_lacks_a_fact_stops_the_call_unless_it_asks_whether_it_is_known() {
    let agent = format!(
        "policy \"rules\"\nfact paid: number\naction look(id: string) -> number {{ effect read; via host; provides paid = result }}\n{PAY}"
    );
    let rule = |more| {
        format!(
            "deny contains \"no\" if {{ input.action.name == \"pay\"; {more}input.args.amount > input.facts.paid }}"
        )
    };
    check(&agent, (&rule(""), "{}"), "", &["proved on pay: args.amount <= paid"]);
    check(&agent, (&rule("input.facts.paid != null; "), "{}"), "", &["refuted on pay: args.amount <= paid"]);
    check(
        &agent,
        (&rule(""), "{}"),
        "stub look => 40",
        &["proved on pay: args.amount <= 40", "refuted on pay: args.amount < 40"],
    );
}

#[test]
#[ignore = "needs Z3"]
fn the_ready_made_policies_are_modelled() {
    let agent = |name| {
        format!(
            "policy \"rules\"\npolicy \"std:{name}\"\naction check(id: string) {{ effect read; via host }}\naction pay(to: string, amount: int(0..)) {{ effect irreversible; via host }}"
        )
    };
    let settings = serde_json::json!({
        "approvals": {},
        "caps": { "calls": { "pay": 2 }, "spend": { "pay": { "argument": "amount", "most": 50 } } },
        "order": { "pay": ["check"] },
        "roles": { "pay": ["boss"] },
        "origins": { "arguments": ["to"] },
    });
    let with = |name: &'static str, setting, lines: &[&str]| {
        check(&agent(name), ("", &serde_json::json!({ "std": { name: settings[name] } }).to_string()), setting, lines)
    };
    with(
        "approvals",
        "",
        &["proved on pay: approved()", "refuted on pay: confirmed()", "refuted on check: approved()"],
    );
    with("caps", "", &["proved called(pay) <= 2", "refuted called(pay) <= 1", "proved on pay: args.amount <= 50"]);
    with("order", "", &["proved on pay: called(check) > 0", "refuted on pay: called(check) > 1"]);
    with("origins", "", &["proved on pay: trusted(args.to)", "refuted on pay: trusted(args.amount)"]);
    with("roles", "", &["vacuous on pay: args.amount < 0", "proved called(pay) == 0", "vacuous called(pay) <= 1"]);
    with("roles", "as { roles: [\"boss\"] }", &["refuted called(pay) == 0"]);
}

#[test]
#[ignore = "needs Z3"]
fn untrusted_text_chooses_no_argument_unless_it_is_prose() {
    let agent = "action read(id: string) -> string { effect read; untrusted; via host }
        action send(to: string, prose text: string) { effect irreversible; via host }";
    check(
        agent,
        NO_RULES,
        "",
        &[
            "proved on send: confirmed() or not untrusted(args.to)",
            "refuted on send: confirmed() or not untrusted(args.text)",
            "refuted on send: not untrusted(args.to)",
        ],
    );
}

#[test]
#[ignore = "needs Z3"]
fn lists_of_any_length_are_proved_and_short_ones_refute() {
    let agent = "policy \"rules\"\naction send(to: [string], sums: [number]) { effect write; requires count(args.to) <= 4; via host }";
    let rules = "deny contains \"a\" if { some to in input.args.to; not endswith(to, \"@example.com\") }
        deny contains \"b\" if not small\nsmall if { every each in input.args.sums { each <= data.most } }";
    let lines = [
        "proved on send: all(ends_with(to, \".com\") for to in args.to)",
        "proved on send: not any(each > 9 for each in args.sums)",
        "refuted on send: count(args.to) <= 3",
        "refuted on send: sum(args.sums) <= 9",
    ];
    check(agent, (rules, "{\"most\": 9}"), "", &lines);
}

#[test]
#[ignore = "needs Z3"]
fn what_is_not_modelled_is_named_and_never_proved() {
    let agent = "policy \"rules\"\naction send(to: string) { effect write; via host }";
    let rules = "deny contains \"a\" if crypto.md5(input.args.to) != \"0cc175b9c0f1b6a831c399e269772661\"";
    let said = check(agent, (rules, "{}"), "", &["unknown on send: args.to == \"a\""]);
    assert!(said[0].contains("`crypto.md5` at rules/rules.rego:2"), "{said:?}");
}

#[test]
#[ignore = "needs Z3"]
fn names_and_strings_stay_data() {
    let text = r#""\") (assert false) (\" \\u{{41}} | ; é 😀""#;
    let agent = format!("action `a) (exit`(`x|y`: string) {{ effect write; requires args.`x|y` == {text}; via host }}");
    let lines =
        [format!("proved on `a) (exit`: args.`x|y` == {text}"), format!("refuted on `a) (exit`: args.`x|y` != {text}")];
    check(&agent, NO_RULES, "", &[&lines[0], &lines[1]]);
}
