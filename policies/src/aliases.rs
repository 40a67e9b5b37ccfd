//! Spells out references that go through an import.
//!
//! Given `import data.lib`, regorus evaluates every rule of `lib` to find `lib.x`. That is slow, and an error in a rule
//! that nothing uses would deny. `data.lib.x` evaluates only `x`, as OPA does for both.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use regorus::unstable::{Expr, Ref};

use crate::tree::fixed_path;

/// The names that one rule's references start with.
#[derive(Default)]
pub(crate) struct Names {
    /// Those that are followed by a field, by where each starts.
    followed: BTreeMap<usize, String>,
    /// Those that stand alone somewhere, and so may be local variables.
    pub(crate) bare: BTreeSet<String>,
    pub(crate) has_with: bool,
}

impl Names {
    pub(crate) fn note(&mut self, path: &[String], at: usize) {
        match path {
            [name] => drop(self.bare.insert(name.clone())),
            [name, ..] => drop(self.followed.insert(at, name.clone())),
            [] => {}
        }
    }

    /// The text of the rule at `place`, if it differs.
    pub(crate) fn without_aliases(
        &self,
        text: &str,
        place: Range<usize>,
        imports: &BTreeMap<String, Ref<Expr>>,
    ) -> Option<String> {
        let is_plain = |name: &String| name.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
        let (mut written, mut copied) = (String::new(), place.start);
        // A name at the very start is the rule's own.
        for (at, name) in self.followed.range(place.start + 1..place.end).filter(|(_, name)| !self.bare.contains(*name))
        {
            if let Some((path, true)) = imports.get(name).map(|import| fixed_path(import))
                && path.first().is_some_and(|root| root == "data")
                && path.iter().all(is_plain)
                && text.get(*at..)?.starts_with(name)
            {
                written += &(text.get(copied..*at)?.to_owned() + &path.join("."));
                copied = at + name.len();
            }
        }
        (copied > place.start && !self.has_with).then(|| written + &text[copied..place.end])
    }
}
