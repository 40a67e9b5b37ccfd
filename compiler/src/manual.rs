//! `belay explain`, and the reference pages that are made from the same text.

use belay_ir::text;

use crate::Severity;
use crate::lints::{About, all_codes};

const GENERATED: &str =
    "<!-- Generated from the text that `belay explain` prints. Run `BELAY_BLESS=1 cargo test` to update it. -->";

/// Everything that can be explained, each with its kind and one line.
pub fn topics() -> Vec<[String; 3]> {
    let codes = all_codes().map(|about| [about.name.into(), level(about).into(), about.summary.into()]);
    let first_line = |about: &str| about.lines().next().unwrap_or_default().into();
    codes
        .chain(belay_policy::ready_made().into_iter().map(|(root, about)| [root, "policy".into(), first_line(&about)]))
        .collect()
}

#[derive(Debug, thiserror::Error)]
#[error("there is no code `{topic}`; {fix}")]
pub struct UnknownTopic {
    topic: String,
    fix: String,
}

/// A code or a ready-made policy, in Markdown.
pub fn explain(topic: &str) -> Result<String, UnknownTopic> {
    let name = topic.to_lowercase().replace('_', "-");
    let policy = || {
        belay_policy::ready_made()
            .into_iter()
            .find(|(root, _)| *root == name)
            .map(|(root, about)| format!("## {root}\n\n{about}"))
    };
    all_codes().find(|about| about.name == name).map(section).or_else(policy).ok_or_else(|| {
        let topics = topics();
        let near = text::nearest(&name, topics.iter().map(|[name, ..]| name.as_str()));
        let fix = near.map_or("`belay explain` lists them".into(), |near| format!("did you mean `{near}`?"));
        UnknownTopic { topic: topic.into(), fix }
    })
}

fn level(about: &About) -> &'static str {
    if about.severity == Severity::Error { "error" } else { "warning" }
}

fn section(about: &About) -> String {
    let (example, mut page) = (&about.example, format!("## {}\n\n", about.name));
    let fixed = if about.can_be_allowed { "" } else { " It cannot be allowed." };
    page += &format!(
        "**{}.** {}{fixed}\n\n{}\n",
        if about.severity == Severity::Error { "Error" } else { "Warning" },
        about.summary,
        about.why
    );
    if !example.agent.is_empty() && example.rego.is_empty() {
        page += &format!("\n```\n{}\n```\n", example.agent.trim());
    } else if !example.rego.is_empty() {
        page += &format!("\n```\n{}\n```\n\n```rego\n{}\n```\n", example.agent.trim(), example.rego.trim());
    }
    let marked = |sign: char, text: &str| {
        text.lines()
            .filter(|line| !line.trim().is_empty())
            .map(|line| format!("{sign} {}\n", line.trim()))
            .collect::<String>()
    };
    page + &format!("\nThe fix:\n\n```diff\n{}{}```\n", marked('-', example.fault), marked('+', example.mended))
}

pub fn lints_page() -> String {
    let rows: String = all_codes()
        .map(|about| format!("| [`{0}`](#{0}) | {1} | {2} |\n", about.name, level(about), about.summary))
        .collect();
    let sections: String = all_codes().map(|about| format!("\n{}", section(about))).collect();
    let intro = "What [`belay check`](checking.md) reports. Each example leaves out its first line, `belay 1`.";
    format!("{GENERATED}\n\n# Diagnostic codes\n\n{intro}\n\n| Code | Level | |\n|---|---|---|\n{rows}{sections}")
}

pub fn policies_page() -> String {
    let sections: String =
        belay_policy::ready_made().into_iter().map(|(root, about)| format!("\n## {root}\n\n{about}")).collect();
    let intro = "\
An agent takes one with `policy \"std:approvals\"`. Its settings go under `std` in a `data.json` or `data.yaml` at the top
of another of the agent's policy folders, as in `policy \"std:roles\", \"policies\"`. The sources are in
[`policies/std`](../policies/std).

A **selector** is an action's name, `#tag`, `effect:read`, `effect:write`, `effect:irreversible` or `*`. `belay check`
reports settings that are missing or malformed, and names that select nothing. At run time bad settings deny every call.";
    format!("{GENERATED}\n\n# Ready-made policies\n\n{intro}\n{sections}")
}
