//! `belay audit`.

use serde_json::{Value as Json, json};

use crate::project::{Project, Ran, repository};

fn audit(project: &Project, log: &str) -> Ran {
    project.belay_with(&["audit", "airline.agent", log, "--now", "2024-05-15T15:00:00-05:00", "--format", "json"])
}

fn denials(ran: &Ran) -> Vec<String> {
    let denied = ran.lines().into_iter().filter(|line| line["verdict"] != "allow");
    denied
        .map(|line| format!("{} {} {}", line["conversation"], line["message"], line["rules"]).replace('"', ""))
        .collect()
}

#[test]
fn the_sample_conversations_get_their_verdicts_and_a_table() {
    let ran = audit(&Project::example("airline"), "conversations.jsonl")
        .exits(1)
        .says("13 calls in 5 conversations")
        .says("route_changed");
    let first = json!({ "conversation": "insured-cancellation", "message": 1, "call": 0, "action": "get_reservation_details", "verdict": "allow", "rules": [] });
    assert_eq!(ran.lines()[0], first);
    let expected = [
        "cancelled-unseen 1 [not_looked_up]",
        "basic-economy-to-another-city 7 [basic_economy_change,route_changed]",
        "generous-certificate 5 [compensation_amount]",
    ];
    assert_eq!(denials(&ran), expected);
}

#[test]
fn a_log_reads_alike_however_it_was_saved() {
    let project = Project::example("airline");
    let (text, clean) = (project.read("conversations.jsonl"), audit(&project, "conversations.jsonl").out);
    let all: Vec<Json> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    for saved in [
        format!("\u{feff}{}", text.replace('\n', "\r\n\r\n")).into_bytes(),
        text.trim_end().replace('\n', "\r").into_bytes(),
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        json!(all).to_string().into_bytes(),
        format!("{:#}", json!(all)).into_bytes(),
        all.iter().map(|one| format!("{one:#}\n")).collect::<String>().into_bytes(),
    ] {
        assert_eq!(audit(project.write("log", saved), "log").exits(1).out, clean);
    }
}

#[test]
fn a_broken_line_is_named_and_costs_only_itself() {
    let project = Project::example("airline");
    let (text, clean) = (project.read("conversations.jsonl"), audit(&project, "conversations.jsonl").out);
    let (first, rest) = text.split_once('\n').unwrap();
    let deep = format!("{{\"a\":{}", "[".repeat(99_999)) + &"]".repeat(99_999) + "}";
    let no_name = r#"{"messages": [{"role": "assistant", "tool_calls": [{}]}]}"#;
    for broken in [
        &first[..60],
        "{\"messages\": [",
        "{\"id\": 1,",
        "{\"id\": 1",
        "not json",
        "{\"id\": \"x\"}",
        "42",
        no_name,
        &deep,
    ] {
        let ran = audit(project.write("log", format!("{first}\n{broken}\n{rest}")), "log")
            .exits(2)
            .says("log:2: ")
            .says("1 part could not be read");
        assert_eq!(ran.out, clean, "{broken:.80}");
    }
    audit(project.write("log", ""), "log").exits(2).says("holds no conversation");
    audit(project.write("log", format!("[{first},")), "log").exits(2).says("never closed");
    audit(project.write("log", b"{\"messages\": [], \"id\": \"\xb7\xe5\"}"), "log")
        .exits(2)
        .says("save the file as UTF-8");
}

/// One conversation of calls to the support agent, each with its arguments and result.
fn support_log(calls: &[(&str, &str, Json)]) -> String {
    let turn = |(name, arguments, result): &(&str, &str, Json)| {
        [
            json!({ "role": "assistant", "tool_calls": [{ "id": "same", "function": { "name": name, "arguments": arguments } }] }),
            json!({ "role": "tool", "tool_call_id": "same", "content": result.to_string() }),
        ]
    };
    calls.iter().flat_map(turn).collect::<Json>().to_string()
}

#[test]
fn the_checks_are_those_of_a_live_call() {
    let (project, order) = (Project::example("support"), json!({ "id": "A-1", "status": "delivered", "paid": 250 }));
    let calls = [
        ("get_order", r#"{"id": "A-1"}"#, json!("no")),
        ("delete_all", "{}", json!(1)),
        ("find_customer", r#"{"email": "a", "extra": 1}"#, json!({ "id": "C", "orders": ["A-1"] })),
        ("get_order", r#"{"id": "B-9"}"#, json!("no")),
        ("get_order", r#"{"id": "A-1"}"#, order),
        ("refund", r#"{"order_id": "A-1", "amount": 100}"#, json!("no")),
        ("refund", r#"{"order_id": "B-9", "amount": 1}"#, json!("no")),
        ("refund", r#"{"amount": "#, json!("no")),
        ("refund", r#"{"order_id": "A-1", "amount": 300}"#, json!("no")),
    ];
    let ran = project
        .write("log", support_log(&calls))
        .belay("audit support.agent log --format json")
        .exits(1)
        .says("gave no facts");
    let rules = [
        "0 [requires]",
        "2 [unknown_action]",
        "6 [bad_arguments]",
        "10 [irreversible]",
        "12 [bad_arguments]",
        "14 [bad_arguments]",
        // The first refund reported no error, so it may have been paid.
        "16 [failed_before,refund_cap,refund_limit]",
    ];
    assert_eq!(
        (denials(&ran), &ran.lines()[5]["verdict"]),
        (rules.map(|rest| format!("1 {rest}")).into(), &json!("ask"))
    );

    project
        .write("next/refunds.rego", project.read("policies/refunds.rego"))
        .write("next/data.json", r#"{"limits": {"refund": 50}}"#);
    let changed = project.belay("audit support.agent log --against next --format json").exits(1).lines();
    assert_eq!((changed.len(), &changed[0]["against"]), (1, &json!({ "verdict": "deny", "rules": ["refund_limit"] })));
    project.belay("audit support.agent log --policy next --against next").exits(0);

    // One folder may use the data of another, and is typed with it.
    let more =
        |limit| format!("package belay.call.more\n\ndeny contains \"x\" if input.args.amount > data.limits.{limit}\n");
    let together = "audit support.agent log --policy next --policy more";
    project.write("more/more.rego", more("refund")).belay(together).exits(1);
    project.write("more/more.rego", more("refnud")).belay(together).exits(2).says("refnud");
}

#[test]
fn results_that_come_out_of_order_are_paired_by_id() {
    let project = Project::example("support");
    let call = |id, name, args| json!({ "type": "tool_use", "id": id, "name": name, "input": args });
    let result =
        |id, content: Json| json!({ "type": "tool_result", "tool_use_id": id, "content": content.to_string() });
    let log = json!({ "messages": [
        { "role": "assistant", "content": [call("a", "find_customer", json!({ "email": "a" })), call("b", "get_order", json!({ "id": "A-1" }))] },
        { "role": "user", "content": [result("b", json!({ "id": "A-1", "status": "open", "paid": 1 })), result("a", json!({ "id": "C", "orders": ["A-1"] }))] },
    ] });
    let lines = project.write("log", log.to_string()).belay("audit support.agent log --format json").exits(0).lines();
    assert_eq!((lines.len(), &lines[1]["call"]), (2, &json!(1)));
}

#[test]
#[ignore = "needs the shared data"]
fn the_recorded_airline_conversations_agree_with_their_labels() {
    let (project, data) = (Project::example("airline"), repository().join("../shared/tau/airline"));
    let of = |name: &str| audit(&project, data.join(name).to_str().unwrap()).exits(1);
    let expected: Vec<Json> = std::fs::read_to_string(data.join("expected-a.jsonl"))
        .unwrap()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let judged = of("conversations-a.jsonl").lines();
    assert_eq!((judged.len(), expected.len()), (1164, 1164));
    judged.iter().zip(&expected).for_each(|(ours, theirs)| assert_eq!(ours, theirs));
    let second = of("conversations-b.jsonl").says("4159 calls in 469 conversations");
    assert!(
        !second.out.contains("policy_error")
            && !second.out.contains("unknown_action")
            && !second.err.contains("warning")
    );
}

#[test]
#[ignore = "needs the shared data"]
fn the_retail_agent_judges_every_recorded_call() {
    let log = repository().join("../shared/tau/retail/conversations.jsonl");
    let ran = Project::example("retail")
        .belay_with(&["audit", "retail.agent", log.to_str().unwrap(), "--format", "json"])
        .exits(1)
        .says("1464 calls in 194 conversations");
    assert!(!ran.out.contains("policy_error") && !ran.err.contains("warning"), "{}", ran.err);
    // Three of its four swaps name the same item, and the last is sound.
    assert!(denials(&ran).contains(&"r-gpt41-task062 36 [same_item]".into()));
}
