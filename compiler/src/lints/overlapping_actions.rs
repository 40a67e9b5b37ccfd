use std::collections::{BTreeMap, BTreeSet};

use belay_ir::Action;

use super::{About, Code, Example};
use crate::Severity;
use crate::analysis::Subject;
use crate::diagnostic::Diagnostic;

pub(super) const ABOUT: About = About {
    name: "overlapping-actions",
    severity: Severity::Warning,
    can_be_allowed: true,
    summary: "Two actions have nearly the same description, and neither has `avoid_when`.",
    why: "\
A model chooses by the description, so it would pick between them by chance. Descriptions are alike when at least
70% of all their words, or of their pairs of Chinese characters, are in both. An action and its fallback, probe or
undo are not compared.",
    example: Example {
        agent: r#"
agent shop {
  /// Finds an order by its number.
  action find_order(number: string) { effect read; via host }
  /// Finds the order by its number.
  action find_old_order(number: string) { effect read; via http archive GET "/orders" }
}"#,
        rego: "",
        fault: "via http archive",
        mended: r#"avoid_when "It is from this year"; via http archive"#,
    },
};

/// The share of all their words that two descriptions must have in common, in percent.
const ALIKE: usize = 70;
/// For each of its rarest words, an action is compared with this many earlier ones.
const MAX_COMPARED: usize = 16;
const FILLERS: [&str; 6] = ["a", "an", "the", "its", "their", "this"];

pub(super) fn check(subject: &Subject) {
    let actions = &subject.agent.actions;
    let words: Vec<BTreeSet<String>> = actions
        .iter()
        .map(|action| if action.avoid_when.is_empty() { words_of(action) } else { BTreeSet::new() })
        .collect();
    let mut counts: BTreeMap<&String, usize> = BTreeMap::new();
    words.iter().flatten().for_each(|word| *counts.entry(word).or_default() += 1);
    // Two sets that are this alike share one of the rarest words of each, so only those are looked up.
    let mut holders: BTreeMap<&String, Vec<usize>> = BTreeMap::new();
    for (position, own) in words.iter().enumerate() {
        let mut rarest: Vec<&String> = own.iter().collect();
        rarest.sort_by_key(|word| counts.get(word));
        rarest.truncate(own.len() - own.len() * ALIKE / 100 + 1);
        let is_alike = |other: &&usize| {
            let common = own.intersection(&words[**other]).count();
            common * 100 >= ALIKE * (own.len() + words[**other].len() - common)
                && !are_linked(&actions[position], &actions[**other])
        };
        let mut earlier =
            rarest.iter().filter_map(|word| holders.get(word)).flat_map(|holders| holders.iter().take(MAX_COMPARED));
        if let Some(&other) = earlier.find(is_alike) {
            let ((action, member), (twin, twin_member)) = (subject.action(position), subject.action(other));
            let main = member.note(format!("`{}` is described almost exactly like `{}`", action.name, twin.name));
            let help = "say in the descriptions how they differ, or give one an `avoid_when`";
            member.at.report.push(
                Diagnostic::new(Code::OverlappingActions, main, help).noting([twin_member.note("this is the other")]),
            );
        }
        rarest.into_iter().for_each(|word| holders.entry(word).or_default().push(position));
    }
}

fn are_linked(one: &Action, other: &Action) -> bool {
    let names = |from: &Action, to: &Action| {
        from.fallback
            .iter()
            .chain(&from.probe)
            .chain(from.undo.as_ref().map(|undo| &undo.action))
            .any(|name| *name == to.name)
    };
    names(one, other) || names(other, one)
}

fn words_of(action: &Action) -> BTreeSet<String> {
    let text = action.description.to_lowercase().replace('的', "");
    let is_ideograph = |c: &char| c.is_alphabetic() && *c >= '\u{2e80}';
    let spaced = text
        .split(|c: char| !c.is_alphanumeric() || is_ideograph(&c))
        .filter(|word| !word.is_empty() && !FILLERS.contains(word));
    let chars: Vec<char> = text.chars().collect();
    let pairs = chars.windows(2).filter(|pair| pair.iter().all(is_ideograph)).map(String::from_iter);
    spaced.map(|word| word.strip_suffix('s').unwrap_or(word).to_owned()).chain(pairs).collect()
}
