//! Random text from a grammar, in which `<name>` stands for one of that name's phrases.

use fastrand::Rng;

/// The first phrases of each name, up to the empty one, name nothing that leads back to it.
pub(super) type Grammar = [(&'static str, &'static [&'static str])];

/// A name is looked for in each grammar in turn.
pub(super) fn expand(text: &str, grammars: &[&Grammar], rng: &mut Rng, depth: usize) -> String {
    let mut rules = grammars.iter().copied().flatten();
    let next = rules.by_ref().filter_map(|(name, phrases)| Some((text.find(&format!("<{name}>"))?, *name, *phrases)));
    let Some((at, name, phrases)) = next.min_by_key(|(at, ..)| *at) else { return text.into() };
    let plain = phrases.iter().take_while(|phrase| depth > 0 || !phrase.is_empty());
    let phrase = *rng.choice(Vec::from_iter(plain.filter(|phrase| !phrase.is_empty()))).unwrap();
    let middle = expand(phrase, grammars, rng, depth.saturating_sub(1));
    format!("{}{middle}{}", &text[..at], expand(&text[at + name.len() + 2..], grammars, rng, depth))
}
