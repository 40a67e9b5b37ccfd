//! What the store keeps from run to run.

use serde_json::json;

use crate::project::Project;

const PROFILE: &str = r#"belay 1
agent profile {
  fact city: string
  goal "g" { got: known(city) }
  output { city: city }
  action flaky() -> string { effect read; via command ["false"]; provides city = result }
  action look() -> string { effect read; via file "city.txt"; provides verified city = result }
  memory { remember city per principal for 90d }
  filter { min_success 50% over 2 calls }
}"#;

const NOTES: &str = r#"belay 1
agent notes {
  input wipes: bool = false
  fact note[id: string]: string { correctable }
  fact wiped: json
  goal "g" { done: not wipes or known(wiped) }
  action wipe() { effect write; requires wipes; via eval 1; provides wiped = result; invalidates note }
  memory { remember note per principal for 90d }
}"#;

pub(crate) fn assert_remembers(store: &str) {
    let project = Project::new();
    let belay = |line: &str| project.json(&format!("{line} --store {store}"), 0);
    let run = |id: &str, city: &str| {
        project.write("a.agent", PROFILE).write("city.txt", city);
        let report = belay(&format!("run a.agent --principal {}", json!({ "id": id })));
        json!([report["output"]["city"], report["facts"]["city"]["trust"], report["usage"]["action_calls"]])
    };
    assert_eq!(run("ana", "北京"), json!(["北京", "verified", 2]));
    assert_eq!(run("bo", "Oslo"), json!(["Oslo", "verified", 2]));
    assert_eq!(run("ana", "Rome"), json!(["北京", "available", 0]));
    assert_eq!(belay("memory list --principal ana")["memories"][0]["value"], "北京");
    assert_eq!(belay("memory forget city --principal ana")["forgotten"], 1);
    assert_eq!(run("ana", "Rome"), json!(["Rome", "verified", 2]));
    assert_eq!(run("bo", "Rome"), json!(["Oslo", "available", 0]));
    assert_eq!(belay("memory forget --all")["forgotten"], 2);
    // By now `flaky` has failed twice for her, and once for him.
    assert_eq!((&run("ana", "Rome")[2], &run("bo", "Rome")[2]), (&json!(1), &json!(2)));

    // More entries are invalidated than the run recalls.
    let notes: String = (0..20).map(|key| format!(" --fact note[{key}]=old")).collect();
    let kept = || belay("memory list --agent notes")["memories"].as_array().unwrap().len();
    project.write("notes.agent", NOTES);
    belay(&format!("run notes.agent{notes}"));
    assert_eq!(kept(), 20);
    belay("run notes.agent --input wipes=true");
    assert_eq!(kept(), 0);
}

#[test]
fn each_principal_has_a_memory_of_their_own() {
    assert_remembers("runs.db");
    Project::new().belay("memory forget").exits(2).says("--all");
}
