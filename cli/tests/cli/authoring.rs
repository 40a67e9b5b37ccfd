//! `belay init`, `fmt`, `graph` and `completions`.

use crate::project::Project;

#[test]
fn a_new_project_checks_tests_and_runs() {
    let project = Project::new();
    project.belay("init demo").exits(0);
    for line in ["check demo --deny-warnings", "fmt demo --check", "test demo --runs 50"] {
        project.belay(line).exits(0);
    }
    assert_eq!(project.json("run demo", 0)["output"]["refunded"], 20);
    project.write("demo/demo.agent", "mine").belay("init demo").exits(2);
    assert_eq!(project.read("demo/demo.agent"), "mine");
}

const UNTIDY: &str = "belay 1\nagent a{\n\tfact 峰值:int // 注\n}";
const TIDY: &str = "belay 1\n\nagent a {\n  fact 峰值: int // 注\n}\n";

#[test]
fn formatting_keeps_the_encoding_and_the_line_ending() {
    let savers: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.into(),
        |text| format!("\u{feff}{text}").into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    let project = Project::new();
    for save in savers {
        project.write("a.agent", save(UNTIDY)).belay("fmt --check").exits(1).says("a.agent");
        assert_eq!(std::fs::read(project.path("a.agent")).unwrap(), save(UNTIDY));
        project.belay("fmt").exits(0);
        assert_eq!(std::fs::read(project.path("a.agent")).unwrap(), save(TIDY));
        project.belay("fmt --check").exits(0);
    }
}

#[test]
fn a_file_that_does_not_parse_is_left_alone_and_the_rest_are_formatted() {
    let (project, broken) = (Project::new(), UNTIDY.replace(":int", ":"));
    project.write("a.agent", &broken).write("b.agent", UNTIDY).belay("fmt").exits(1).says("a.agent:3");
    assert_eq!([project.read("a.agent"), project.read("b.agent")], [&*broken, TIDY]);
}

#[test]
fn a_graph_joins_steps_and_facts_in_each_format() {
    let project = Project::example("heats");
    let mermaid = project.belay("graph").exits(0).out;
    let id = |label: &str| {
        mermaid.lines().find(|line| line.contains(label)).unwrap().trim().split(['(', '[']).next().unwrap()
    };
    for (from, to) in [("\"day", "search_plans"), ("search_plans", "\"plans"), ("\"plans", "plan_detail")] {
        assert!(mermaid.contains(&format!("{} --> {}", id(from), id(to))), "{from} to {to} in {mermaid}");
    }
    let plan = Project::example("cache-advisor").belay("graph --view plan --format dot").exits(0).out;
    assert_eq!(plan.matches(" -> ").count(), 3, "{plan}");

    project.write("heats.agent", project.read("heats.agent").replace("的计划", "<script>&\\\""));
    for format in ["mermaid", "svg"] {
        let drawn = project.belay(&format!("graph --format {format}")).exits(0).says("炉次有多少").out;
        assert!(!drawn.contains("<script>"), "{drawn}");
    }
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        Project::new().belay(&format!("completions {shell}")).exits(0).says("deny-warnings");
    }
}
