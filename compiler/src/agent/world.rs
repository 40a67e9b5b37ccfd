//! What all the agents of a compile share.

use std::collections::BTreeSet;

use belay_dsl::ast;
use belay_ir::sources::Sources;

use crate::files::{File, Files};
use crate::report::{At, Report};
use crate::types::Types;

pub(crate) struct World<'a> {
    pub(crate) files: &'a Files,
    pub(crate) types: &'a Types,
    pub(crate) sources: &'a dyn Sources,
    pub(crate) report: &'a Report,
    /// The actions declared outside any agent.
    pub(super) shared: Vec<(&'a File, &'a ast::Action)>,
    agents: Vec<(&'a File, &'a ast::Agent)>,
}

impl<'a> World<'a> {
    pub(crate) fn new(files: &'a Files, types: &'a Types, sources: &'a dyn Sources, report: &'a Report) -> Self {
        let shared = distinct(files, report, "action", |file| &file.actions, |action| &action.name);
        let agents = distinct(files, report, "agent", |file| &file.agents, |agent| &agent.name);
        Self { files, types, sources, report, shared, agents }
    }

    pub(crate) fn at(&self, file: &'a File) -> At<'a> {
        self.report.at(&file.source)
    }

    pub(crate) fn agents(&self) -> impl Iterator<Item = (&'a File, &'a ast::Agent)> {
        self.agents.iter().copied()
    }
}

/// The items of one kind in all files. Those that repeat a name are reported and left out.
fn distinct<'a, T>(
    files: &'a Files,
    report: &Report,
    kind: &str,
    items: fn(&ast::File) -> &Vec<T>,
    name: fn(&T) -> &ast::Name,
) -> Vec<(&'a File, &'a T)> {
    let mut seen = BTreeSet::new();
    let (first, repeats): (Vec<_>, Vec<_>) = files
        .all
        .iter()
        .flat_map(|file| items(&file.syntax).iter().map(move |item| (file, item)))
        .partition(|(_, item)| seen.insert(&name(item).text));
    repeats.into_iter().for_each(|(file, item)| report.at(&file.source).duplicate(kind, name(item)));
    first
}
