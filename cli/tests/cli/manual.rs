//! The manual's snippets compile, its links lead somewhere, and the commands of its guides do what they say.
//!
//! A `belay` block starts a file if it has the first line, and otherwise adds to it: at its end or,
//! with `in-agent`, inside its first agent. `title="…"` names a block's file.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::project::{Project, repository};
use crate::serve::served::{Served, eventually};

/// Pages whose commands are run. They show mistakes too, so their files need not compile as they end up.
const GUIDES: [&str; 4] = ["tutorial.md", "start-ci.md", "start-production.md", "recipes/rollout.md"];

fn pages() -> Vec<String> {
    let mut all = Vec::new();
    for folder in ["", "docs/", "docs/recipes/", "docs/zh/", "examples/"] {
        let names = repository().join(folder).read_dir().unwrap().map(|entry| entry.unwrap().file_name());
        all.extend(names.map(|name| format!("{folder}{}", name.display())).filter(|page| page.ends_with(".md")));
    }
    all
}

fn text_of(page: impl AsRef<Path>) -> String {
    std::fs::read_to_string(repository().join(page)).unwrap()
}

/// Each fenced block's info string and text.
fn blocks(page: &str) -> Vec<(String, String)> {
    let text = text_of(page);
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
    // The page of codes is generated from examples that have tests of their own.
    let is_tested_otherwise =
        |page: &String| page == "docs/codes.md" || GUIDES.iter().any(|guide| page.ends_with(guide));
    let mut compiled = 0;
    for page in pages().into_iter().filter(|page| !is_tested_otherwise(page)) {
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

/// As GitHub and mdBook name a heading.
fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase();
    words.replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
}

#[test]
fn every_link_leads_somewhere_and_every_page_is_in_the_site() {
    let mut broken = Vec::new();
    for page in pages() {
        let (text, folder) = (text_of(&page), repository().join(&page).with_file_name(""));
        let prose = String::from_iter(text.split("\n```").step_by(2));
        let targets = prose.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for target in targets.filter(|target| !target.contains("://")) {
            let (file, place) = target.split_once('#').unwrap_or((target, ""));
            let file = if file.is_empty() { repository().join(&page) } else { folder.join(file) };
            let has_place = || text_of(&file).lines().any(|line| line.starts_with('#') && anchor(line) == place);
            if !file.exists() || !(place.is_empty() || has_place()) {
                broken.push(format!("{page}: {target}"));
            }
        }
        let listed = page.strip_prefix("docs/").map_or(format!("](../{page})"), |name| format!("]({name})"));
        assert!(page == "docs/SUMMARY.md" || text_of("docs/SUMMARY.md").contains(&listed), "{page} is not in the site");
    }
    assert_eq!(broken, [""; 0]);
}

#[test]
fn the_chinese_guides_have_the_samples_of_the_english_ones() {
    for guide in &GUIDES[..3] {
        assert_eq!(blocks(&format!("docs/zh/{guide}")), blocks(&format!("docs/{guide}")));
    }
}

/// A command may end in `# exits N`, in `# prints WORDS`, which may take a moment to come true, or in `&`.
fn follow(guide: &str) -> Project {
    let (project, binary) = (Project::new(), Path::new(env!("CARGO_BIN_EXE_belay")));
    let path = format!("{}:{}", binary.parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut server = None;
    for (info, text) in blocks(&format!("docs/{guide}")) {
        save(&project, &info, &text);
        for line in text.lines().filter(|line| info == "sh" && !line.starts_with("npm ")) {
            if let Some(flags) = line.strip_prefix("belay serve .").and_then(|rest| rest.strip_suffix('&')) {
                server = Some(Served::new(&project, &Vec::from_iter(flags.split_whitespace())));
                continue;
            }
            let line = server.as_ref().map_or(line.into(), |served| line.replace("localhost:8700", &served.address));
            let code = line.split_once("# exits ").map_or(0, |(_, rest)| rest[..1].parse().unwrap());
            let words = line.split_once("# prints ").map_or("", |(_, words)| words);
            eventually(|| {
                let mut shell = Command::new("sh");
                shell.args(["-c", &line]).current_dir(project.path("")).env("PATH", &path).stdin(Stdio::null());
                let ran = shell.output().unwrap();
                assert_eq!(ran.status.code(), Some(code), "{line}: {ran:?}");
                String::from_utf8_lossy(&ran.stdout).contains(words).then_some(()).ok_or((line.clone(), ran))
            });
        }
    }
    project
}

#[test]
#[ignore = "needs mcp-server-filesystem, Z3 and curl"]
fn each_guide_can_be_followed() {
    let [project, ..] = GUIDES.map(follow);
    assert!(project.read("site/index.md").starts_with("# Backups now run hourly\n\nBackups"));
}
