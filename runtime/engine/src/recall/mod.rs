//! Finds what a request is about by its words, with BM25.

mod words;

use std::collections::{HashMap, HashSet};

use belay_ir::{Action, Type};
pub(crate) use words::is_han;

const SATURATION: f64 = 1.2;
const LENGTH_EFFECT: f64 = 0.4;
const SYNONYM_WEIGHT: f64 = 0.5;

/// Texts, each with how much it counts in percent.
pub(crate) type Query = [(String, u32)];

pub(crate) struct Index {
    /// For each term, what it adds to each document that has it.
    postings: HashMap<String, Vec<(usize, f64)>>,
    size: usize,
}

impl Index {
    /// A document is some texts, each with its weight. One below zero counts against it.
    pub(crate) fn new(documents: impl IntoIterator<Item = Vec<(String, f64)>>) -> Self {
        let count = |parts: Vec<(String, f64)>| {
            let mut counts = HashMap::<String, f64>::new();
            parts.iter().for_each(|(text, weight)| {
                words::terms(text).into_iter().for_each(|term| *counts.entry(term).or_default() += weight)
            });
            (counts.values().map(|count| count.abs()).sum::<f64>(), counts)
        };
        let all: Vec<_> = documents.into_iter().map(count).collect();
        let (size, mut postings) = (all.len(), HashMap::<_, Vec<_>>::new());
        let usual = all.iter().map(|(length, _)| length).sum::<f64>().max(1.0) / size.max(1) as f64;
        for (position, (length, counts)) in all.into_iter().enumerate() {
            let damping = SATURATION * (1.0 - LENGTH_EFFECT + LENGTH_EFFECT * length / usual);
            counts.into_iter().for_each(|(term, count)| {
                postings.entry(term).or_default().push((position, count / (count.abs() + damping)))
            });
        }
        for holders in postings.values_mut() {
            let rarity = (1.0 + (size as f64 - holders.len() as f64 + 0.5) / (holders.len() as f64 + 0.5)).ln();
            holders.iter_mut().for_each(|(_, score)| *score *= rarity);
        }
        Self { postings, size }
    }

    pub(crate) fn of_actions(actions: &[Action]) -> Self {
        Self::new(actions.iter().map(parts))
    }

    /// The query as it is embedded: without ids, which only blur it, and with a gloss in the documents' own words.
    pub(crate) fn for_vectors(&self, query: &Query) -> Vec<(String, u32)> {
        let is_id = |word: &&str| {
            word.is_ascii()
                && word.contains(|c: char| c.is_ascii_digit() || c == '/')
                && !self.postings.contains_key(&word.to_lowercase())
        };
        let mut all = Vec::new();
        for (text, weight) in query {
            let plain = Vec::from_iter(text.split_whitespace().filter(|word| !is_id(word))).join(" ");
            all.push((if plain.is_empty() { text.clone() } else { plain }, *weight));
            let (mut gloss, mut seen) = (words::synonyms(text), HashSet::new());
            gloss.retain(|word| self.postings.contains_key(&words::stem(word)) && seen.insert(*word));
            // To a model that knows only English, the gloss is all that Chinese says.
            let percent = if text.contains(words::is_han) { 120 } else { 40 };
            all.extend((!gloss.is_empty()).then(|| (gloss.join(" "), weight * percent / 100)));
        }
        all
    }

    /// One for each document. The best is 1.
    pub(crate) fn scores(&self, query: &Query) -> Vec<f64> {
        // Sorted, so that the sums come out the same every time.
        let mut weights = std::collections::BTreeMap::<String, f64>::new();
        for (text, percent) in query {
            let own = words::terms(text).into_iter().map(|term| (term, 1.0));
            for (term, weight) in
                own.chain(words::synonyms(text).into_iter().map(|term| (words::stem(term), SYNONYM_WEIGHT)))
            {
                let known = weights.entry(term).or_default();
                *known = known.max(weight * f64::from(*percent));
            }
        }
        let mut scores = vec![0.0; self.size];
        for (term, weight) in weights {
            self.postings
                .get(&term)
                .into_iter()
                .flatten()
                .for_each(|(position, score)| scores[*position] += weight * score);
        }
        let best = scores.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        scores.into_iter().map(|score| score / best).collect()
    }
}

pub(crate) fn first_sentence(text: &str) -> &str {
    let end = [". ", "\n", "。"].into_iter().filter_map(|mark| text.find(mark)).min();
    &text[..end.unwrap_or(text.len())]
}

fn choices(action: &Action) -> impl Iterator<Item = &belay_ir::Name> {
    action
        .open_params()
        .filter_map(|param| if let Type::Enum(names) = param.field.ty.present() { Some(names.iter()) } else { None })
        .flatten()
}

fn parts(action: &Action) -> Vec<(String, f64)> {
    let mut parts = vec![
        (action.name.to_string(), 3.0),
        (first_sentence(&action.description).into(), 1.0),
        (action.description.clone(), 0.6),
    ];
    let situations =
        |samples: &'_ [belay_ir::Sample]| Vec::from_iter(samples.iter().map(|sample| sample.situation.clone()));
    parts.extend(action.use_when.iter().cloned().chain(situations(&action.examples)).map(|text| (text, 1.5)));
    parts.extend(action.avoid_when.iter().cloned().chain(situations(&action.counterexamples)).map(|text| (text, -0.5)));
    parts.extend(
        action
            .tags
            .iter()
            .chain(action.provides.iter().map(|provide| &provide.fact))
            .map(|name| (name.to_string(), 1.0)),
    );
    parts.extend(choices(action).map(|name| (name.to_string(), 0.3)));
    for field in action.open_params().map(|param| &param.field) {
        parts.extend([(field.name.to_string(), 0.3), (field.description.clone().unwrap_or_default(), 0.1)]);
    }
    parts
}

/// What is embedded of an action. The first stands for all of it.
pub(crate) fn passages(action: &Action) -> Vec<String> {
    let spoken = |name: &str| if name.is_ascii() { words::words(name).join(" ") } else { name.into() };
    let name = spoken(&action.name);
    let mut passages = vec![format!("{name}: {}", belay_ir::text::clip(&action.description, 600)), name.clone()];
    passages
        .extend(action.use_when.iter().cloned().chain(action.examples.iter().map(|sample| sample.situation.clone())));
    // One tool often does several jobs, chosen by its first argument.
    let modes = action
        .open_params()
        .next()
        .into_iter()
        .filter_map(|param| if let Type::Enum(names) = &param.field.ty { Some(names.iter()) } else { None });
    passages.extend(modes.flatten().take(16).map(|mode| format!("{name}: {}", spoken(mode))));
    passages.retain(|passage| !passage.trim().is_empty());
    passages
}
