//! Each door, held over seeded random histories. `bench/break_doors.py` shows that these tests fail when one is broken.

mod bank;
mod corrected;
mod intake;
mod one_verdict;
mod secret;

use std::collections::BTreeMap;

use belay_engine::Policies;
use belay_ir::{PolicyFile, PolicySet};

/// How often each kind of thing came about. Histories that never reach a guard would prove nothing about it.
#[derive(Debug, Default)]
struct Seen(BTreeMap<String, usize>);

impl Seen {
    fn note(&mut self, kind: impl ToString) {
        *self.0.entry(kind.to_string()).or_default() += 1;
    }

    #[track_caller]
    fn assert_each(&self, kinds: &[&str]) {
        for kind in kinds {
            assert!(self.0.get(*kind).is_some_and(|count| *count >= 3), "too few of `{kind}` in {self:?}");
        }
    }
}

pub(crate) fn policies(modules: &[&str]) -> Policies {
    let file = |(index, text): (usize, &&str)| PolicyFile {
        path: format!("{index}.rego"),
        mount: Vec::new(),
        text: (*text).into(),
    };
    Policies::load(&PolicySet { roots: Vec::new(), files: modules.iter().enumerate().map(file).collect() }).unwrap()
}

fn one_of<T: Clone>(rng: &mut fastrand::Rng, all: &[T]) -> T {
    all[rng.usize(..all.len())].clone()
}
