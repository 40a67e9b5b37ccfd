//! The policies under `std/`, which an agent takes with `policy "std:NAME"`.

use belay_ir::sources::{Unreadable, join};
use belay_ir::{PolicyFile, text};

const PREFIX: &str = "std:";

macro_rules! embed {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../std/", $name, ".rego")))),*] };
}

/// Each file by its path under `std/`. A policy is the files of one folder, and `shared`.
const FILES: [(&str, &str); 14] = embed![
    "shared",
    "approvals/call",
    "caps/call",
    "caps/model",
    "grants/offer",
    "hosts/call",
    "hours/offer",
    "order/offer",
    "order/call",
    "origins/call",
    "paths/call",
    "roles/offer",
    "secrets/call",
    "secrets/result"
];

/// Whether a root, or the path of a file, is one of these.
pub fn is_ready_made(path: &str) -> bool {
    path.starts_with(PREFIX)
}

/// What a `policy` line in a file of `folder` names.
pub fn root_of(folder: &str, written: &str) -> String {
    if is_ready_made(written) { written.into() } else { join(folder, written) }
}

fn folder(path: &str) -> Option<&str> {
    path.split_once('/').map(|(folder, _)| folder)
}

/// Each policy's root, with the comment that heads it as Markdown.
pub fn ready_made() -> Vec<(String, String)> {
    let describe = |(path, text): &(&str, &str)| {
        let lines = text.lines().map_while(|line| line.strip_prefix('#'));
        let about: String = lines.map(|line| format!("{}\n", line.strip_prefix(' ').unwrap_or(line))).collect();
        Some((format!("{PREFIX}{}", folder(path)?), about)).filter(|(_, about)| !about.is_empty())
    };
    FILES.iter().filter_map(describe).collect()
}

pub(crate) fn files(root: &str) -> Result<Vec<PolicyFile>, Unreadable> {
    let name = root.trim_start_matches(PREFIX);
    let mut names: Vec<&str> = FILES.iter().filter_map(|(path, _)| folder(path)).collect();
    names.dedup();
    if !names.contains(&name) {
        let fix = text::suggest(name, names).unwrap_or_default();
        return Err(Unreadable {
            path: root.into(),
            cause: "there is no such ready-made policy".into(),
            fix,
            line: None,
        });
    }
    let own = FILES.iter().filter(|(path, _)| folder(path).is_none_or(|folder| folder == name));
    Ok(own
        .map(|(path, text)| PolicyFile {
            path: format!("{PREFIX}{path}.rego"),
            mount: Vec::new(),
            text: (*text).into(),
        })
        .collect())
}
