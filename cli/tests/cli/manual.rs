//! The manual's snippets compile, and the tutorial's commands do what it says.
//!
//! A `belay` block starts a file if it has the first line, and otherwise adds to it: at its end or,
//! with `in-agent`, inside its first agent. `title="…"` names a block's file.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::project::{Project, repository};

/// Each fenced block's info string and text.
fn blocks(page: &str) -> Vec<(String, String)> {
    let text = std::fs::read_to_string(repository().join(page)).unwrap();
    let fenced = text.split("\n```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap());
    fenced.map(|(info, text)| (info.into(), format!("{text}\n"))).collect()
}

fn save(project: &Project, info: &str, text: &str) {
    let is_agent = info.starts_with("belay");
    let Some(file) = info.split('"').nth(1).or(is_agent.then_some("page.agent")) else { return };
    let whole = match (is_agent && !text.starts_with("belay 1"), info.contains("in-agent")) {
        (false, _) => text.into(),
        (true, false) => format!("{}\n{text}", project.read(file)),
        (true, true) => project.read(file).replacen("\n}\n", &format!("\n  {}\n}}\n", text.replace('\n', "\n  ")), 1),
    };
    project.write(file, whole);
}

#[test]
fn every_snippet_compiles_and_its_tests_pass() {
    let names =
        repository().join("docs").read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    // The page of codes is generated from examples that have tests of their own.
    let pages = names.filter(|name| name.ends_with(".md") && name != "codes.md").map(|name| format!("docs/{name}"));
    let mut compiled = 0;
    for page in pages.chain(["README.md".into(), "README.zh-CN.md".into()]) {
        let (project, blocks) = (Project::new(), blocks(&page));
        assert!(blocks.iter().all(|(info, _)| !info.is_empty()), "a block in {page} does not name its language");
        blocks.iter().for_each(|(info, text)| save(&project, info, text));
        let sources: Vec<_> =
            blocks.iter().filter(|(info, _)| info.starts_with("belay")).map(|(_, text)| text).collect();
        assert!(sources.iter().skip(1).all(|text| !text.starts_with("belay 1")), "{page} starts a second file");
        if !sources.is_empty() {
            project.belay("check").exits(0);
        }
        if sources.iter().any(|text| text.contains("test \"")) {
            project.belay("test --runs 100").exits(0);
        }
        compiled += sources.len();
    }
    assert!(compiled >= 10, "{compiled}");
}

#[test]
#[ignore = "needs mcp-server-filesystem"]
fn the_tutorial_can_be_followed() {
    let (project, binary) = (Project::new(), Path::new(env!("CARGO_BIN_EXE_belay")));
    let path = format!("{}:{}", binary.parent().unwrap().display(), std::env::var("PATH").unwrap());
    for (info, text) in blocks("docs/tutorial.md") {
        save(&project, &info, &text);
        for line in text.lines().filter(|line| info == "sh" && !line.starts_with("npm ")) {
            let mut shell = Command::new("sh");
            let ran = shell
                .args(["-c", line])
                .current_dir(project.path(""))
                .env("PATH", &path)
                .stdin(Stdio::null())
                .output()
                .unwrap();
            let code = line.split_once("# exits ").map_or(0, |(_, rest)| rest[..1].parse().unwrap());
            assert_eq!(ran.status.code(), Some(code), "{line}: {ran:?}");
        }
    }
    assert!(project.read("site/index.md").starts_with("# Backups now run hourly\n\nBackups"));
}
