//! `belay eval` and `belay stats`.

use serde_json::json;

use crate::project::Project;
use crate::server::{Server, model_picks, model_says};

#[test]
fn the_advisors_cases_are_measured_and_a_worse_agent_fails_its_baseline() {
    let project = Project::example("cache-advisor");
    let metrics = project.json("eval cache.agent cases.jsonl -k 2 --save base.json --keep", 0)["metrics"].take();
    for name in [
        "task_success",
        "pass_k",
        "root_cause_accuracy",
        "replan_start_accuracy",
        "action_accuracy",
        "argument_accuracy",
        "stop_accuracy",
    ] {
        assert_eq!(metrics[name], 1.0, "{name}");
    }
    let some = ["planned_steps", "user_correction_rate", "recovery_rate", "oscillation_rate", "judged_evidence"]
        .map(|name| &metrics[name]);
    assert_eq!(json!(some), json!([3.0, 0.25, 0.666667, 0.0, null]));
    let stats = project.json("stats", 0);
    assert_eq!(
        (&stats["runs"], &stats["metrics"]["task_success"], &stats["metrics"]["rounds"]),
        (&json!(8), &json!(0.75), &metrics["rounds"])
    );
    let compare = "eval cache.agent cases.jsonl -k 2 --baseline base.json";
    project.belay(compare).exits(0).says("No worse");
    project
        .write("data/team.toml", "caches = [\"redis_single\"]")
        .belay(compare)
        .exits(1)
        .says("was 100.0%, and is worse")
        .says("0 of 2");
    project.belay("eval cache.agent cases.jsonl --baseline base.json").exits(2).says("-k 2");
}

#[test]
fn pass_k_needs_every_trial_and_a_judges_scores_are_marked() {
    let project = Project::with_action("n: int", "effect read\nvia eval args.n");
    let (model, judge) = (
        Server::new([1, 2, 1, 1].map(|n| model_picks("act", json!({ "n": n })))),
        Server::new([0.5; 8].map(|score| model_says(json!({ "score": score })))),
    );
    project.write("belay.toml", model.as_model("openai") + &judge.as_model("openai").replace("default", "big"));
    let case = json!({ "expect": { "output": { "got": 1 }, "actions": [{ "action": "act", "args": { "n": 1 } }] } });
    let ran = project
        .write("c.jsonl", format!("{case}\n{case}"))
        .belay("eval a.agent c.jsonl -k 2 -j 1 --judge big --save out.json");
    ran.exits(1).says("evidence (judged by a model)").says("line 1: the output is {\"got\":2}");
    let saved: serde_json::Value = serde_json::from_str(&project.read("out.json")).unwrap();
    let some = ["task_success", "pass_k", "action_accuracy", "argument_accuracy", "judged_fact_extraction", "tokens"]
        .map(|name| &saved["metrics"][name]);
    assert_eq!(json!(some), json!([0.75, 0.5, 1.0, 0.75, 0.5, 110.0]));
}

#[test]
fn a_bad_case_names_its_line_and_the_rest_still_run() {
    let project = Project::example("cache-advisor");
    let good = r#"{"inputs": {"service": "orders", "budget": 900}, "facts": {"sale_qps": 1}}"#;
    let lines = [
        good,
        "",
        "{\"inputs\": ",
        "{\"input\": {}}",
        "{\"inputs\": {\"budget\": \"lots\"}}",
        "{\"expect\": {\"actions\": [\"chose\"]}}",
        "[]",
        good,
    ];
    let ran = project
        .write("c.jsonl", lines.join("\r\n"))
        .belay("eval cache.agent c.jsonl --format json")
        .exits(1)
        .says("c.jsonl:6: there is no action");
    let result = ran.json();
    assert_eq!(Vec::from_iter(result["bad"].as_array().unwrap().iter().map(|bad| &bad["line"])), [3, 4, 5, 6, 7]);
    assert_eq!((result["cases"].as_array().unwrap().len(), &result["metrics"]["task_success"]), (2, &json!(1.0)));
}

#[test]
fn a_spreadsheet_reads_alike_however_it_was_saved() {
    let project = Project::example("cache-advisor");
    let plain = "name,service,budget,fact.sale_qps,expect.output.nodes\n\"大促\nday\",orders,900,150000,3\n\nlong,orders,900,1,1,extra\n";
    for saved in [
        plain.into(),
        format!("\u{feff}{}", plain.replace('\n', "\r\n")),
        plain.replace(',', ";"),
        plain.replace(',', "\t"),
    ] {
        let result = project.write("c.csv", &saved).json("eval cache.agent c.csv", 1);
        assert_eq!(
            json!([result["cases"][0]["name"], result["cases"][0]["passed"], result["bad"][0]["line"]]),
            json!(["大促\nday", 1, 5]),
            "{saved}"
        );
    }
    project.write("c.csv", "servce\norders").belay("eval cache.agent c.csv").exits(2).says("did you mean `service`?");
}

#[test]
fn nothing_passes_by_being_lost() {
    let project = Project::with_action("", "effect read\nvia eval 90s");
    let cases =
        "name,expect.output.got,expect.facts.text,expect.restart\n\"open,1\n\"a \"\"b\"\"\",90s,x\nc,1s\nd,,,akt\n";
    let result = project.write("c.csv", cases).json("eval a.agent c.csv", 1);
    let each = |list: &str, field: &str| {
        Vec::from_iter(result[list].as_array().unwrap().iter().map(|each| each[field].clone()))
    };
    assert_eq!(
        json!([each("bad", "line"), each("cases", "name"), each("cases", "passed")]),
        json!([[2, 5], ["a \"b\"", "c"], [1, 0]])
    );

    let compare = "eval a.agent c.jsonl --baseline base.json --save base.json";
    project.write("c.jsonl", "{}").belay("eval a.agent c.jsonl --save base.json").exits(0);
    project.write("c.jsonl", r#"{"expect": {"output": 1}}"#).belay(compare).exits(1).says("is kept");
    project.belay(compare).exits(1);
    project.write("b.agent", project.read("a.agent").replace("agent a", "agent b"));
    project.belay("eval b.agent c.jsonl --baseline base.json").exits(2).says("of the agent `a`");

    project.write("c.jsonl", "{}").write("belay.toml", Server::new([]).as_model("openai").replace("default", "big"));
    project.belay("eval a.agent c.jsonl --judge big").exits(1).says("c.jsonl:1: the judge gave no score");
}

/// An agent whose output is its inputs.
fn echo() -> Project {
    let project = Project::new();
    let inputs = "input price: number = 0\ninput count: int = 0\ninput code: string = \"\"";
    let output = "output { price: price, count: count, code: code }";
    project.write("a.agent", format!("belay 1\nagent a {{\n{inputs}\ngoal \"g\" {{ done: true }}\n{output}\n}}"));
    project
}

#[test]
fn a_number_that_may_be_thousands_or_a_fraction_is_refused_with_both_readings() {
    let project = echo();
    for (cases, words) in [
        ("name;price\na;15.000", "c.csv:2: `price` is 15.000, which may mean 15000 or 15,"),
        ("name;price\na;1,234", "which may mean 1234 or 1,2340,"),
        ("name,price\na,\"2,5\"\nb,15.000", "c.csv:3: `price` is 15.000"),
        ("name\tprice\na\t15.000\nb\t1.000,50", "c.csv:2: `price` is 15.000"),
        ("count\n15.000", "`count` is 15.000"),
        ("price;expect.output.price\n15;15.000", "`expect.output.price` is 15.000"),
    ] {
        project.write("c.csv", cases).belay("eval a.agent c.csv").exits(1).says(words).says("decimal commas");
    }
}

#[test]
fn a_number_with_one_reading_is_read_with_either_decimal_mark() {
    let project = echo();
    for cases in [
        "price;expect.output\n1.000,50;{\"price\": 1000.5}\n2,5;{\"price\": 2.5}\n0,125;{\"price\": 0.125}",
        "count;code;expect.output.count\n1.500.000;15.000;1500000",
        "price;expect.output.price\n1,2340;1,2340",
        "Price;Count;expect.output\n1\u{a0}250,750;15 000;{\"price\": 1250.75, \"count\": 15000}",
        "count,expect.output.count\n37500,\"37,500\"",
        "price;expect.output\n2.5;{\"price\": 2.5}\n1.125;{\"price\": 1.125}",
        "price,count,expect.output.count\n1.125,\"15,000\",15000",
    ] {
        project.write("c.csv", cases).belay("eval a.agent c.csv").exits(0);
    }
}
