//! Compiles files together, since a policy is at fault only if it makes sense for none of the agents that share it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use belay_ir::Program;
use belay_ir::sources::{Sources, is_agent_file};
use belay_policy::Stage;

use crate::allow::Levels;
use crate::diagnostic::{Code, Diagnostic, Note};
use crate::sharers::Sharers;
use crate::unit::Unit;
use crate::{Compiled, Severity};

pub struct Workspace<'a> {
    sources: &'a dyn Sources,
    sharers: Sharers<'a>,
    units: BTreeMap<PathBuf, Rc<Unit>>,
    /// The diagnostics that were asked for, by the file that they are in, however it was named.
    reported: BTreeMap<(PathBuf, Sameness), Diagnostic>,
}

impl<'a> Workspace<'a> {
    /// `files` are known to be in the project, wherever they lie.
    pub fn new(sources: &'a dyn Sources, files: impl IntoIterator<Item = PathBuf>) -> Self {
        Self { sources, sharers: Sharers::new(sources, files), units: BTreeMap::new(), reported: BTreeMap::new() }
    }

    fn unit(&mut self, path: &Path) -> Rc<Unit> {
        let sources = self.sources;
        self.units.entry(path.into()).or_insert_with(|| Unit::compile(path, sources).into()).clone()
    }

    /// A warning that `levels` makes an error fails a check, and does not stop a program from being built.
    pub fn compile(&mut self, path: &Path, levels: &Levels) -> Compiled {
        let diagnostics = self.diagnose(path, levels);
        let blocks = |diagnostic: &Diagnostic| {
            diagnostic.severity == Severity::Error && diagnostic.code.about().severity == Severity::Error
        };
        let unit = self.unit(path);
        let (agents, tests) =
            (unit.agents.iter().map(|(agent, _)| agent.clone()), unit.tests.iter().map(|(test, _)| test.clone()));
        Compiled {
            program: (!diagnostics.iter().any(blocks)).then(|| Program::new(agents.collect(), tests.collect())),
            diagnostics,
        }
    }

    pub fn index(path: &Path, sources: &dyn Sources) -> crate::index::Index {
        Unit::index(path, sources)
    }

    /// The files whose agents take a policy file.
    pub fn takers_of(&mut self, policy: &Path) -> Vec<PathBuf> {
        self.sharers.of(policy, &BTreeSet::from([&*self.sources.identify(policy)]))
    }

    /// Where each of a file's tests is.
    pub fn places_of_tests(&mut self, path: &Path) -> Vec<crate::test::Placed> {
        self.unit(path).tests.iter().map(|(_, placed)| placed.clone()).collect()
    }

    /// Adds a file's diagnostics to those of [`finish`](Self::finish).
    pub fn check(&mut self, path: &Path, levels: &Levels) {
        let mut identities = BTreeMap::new();
        for diagnostic in self.diagnose(path, levels) {
            let file = identities
                .entry(diagnostic.file().to_owned())
                .or_insert_with(|| self.sources.identify(diagnostic.file().as_ref()));
            let key = (file.clone(), sameness(&diagnostic));
            let rank = |each: &Diagnostic| (each.severity == Severity::Error, each.fix.is_some());
            let known = self.reported.entry(key).or_insert_with(|| diagnostic.clone());
            if rank(&diagnostic) > rank(known) {
                *known = diagnostic;
            }
        }
    }

    /// In order of file and place, each once.
    pub fn finish(self) -> Vec<Diagnostic> {
        self.reported.into_values().collect()
    }

    /// The errors that leave a file's agents incomplete.
    pub fn definition_errors(&mut self, path: &Path) -> Vec<Diagnostic> {
        let is_own = |each: &&Diagnostic| !each.code.about().can_be_allowed && is_agent_file(each.file().as_ref());
        self.unit(path).diagnostics.iter().filter(is_own).cloned().collect()
    }

    /// The type of an agent's `output`.
    pub fn output_type(&mut self, path: &Path, name: &str) -> Option<belay_ir::Type> {
        self.unit(path).agents.iter().find(|(agent, _)| *agent.name == *name).map(|(_, output)| output.clone())
    }

    /// The JSON Schema of the input that the agents of these files give at a stage or, given none, at any.
    pub fn input_schema(&mut self, paths: &BTreeSet<PathBuf>, stage: Option<Stage>) -> serde_json::Value {
        let units: Vec<Rc<Unit>> = paths.iter().map(|path| self.unit(path)).collect();
        let agents: Vec<_> =
            units.iter().flat_map(|unit| &unit.agents).map(|(agent, output)| (agent, output)).collect();
        belay_policy::input_schema(&agents, stage)
    }

    fn diagnose(&mut self, path: &Path, levels: &Levels) -> Vec<Diagnostic> {
        let unit = self.unit(path);
        let mut all = unit.diagnostics.clone();
        all.extend(self.unresolved(path, &unit));
        all.extend(self.unclaimed(path, &unit));
        all.retain_mut(|diagnostic| !unit.allowed.covers(diagnostic) && levels.apply(diagnostic));
        // While a policy is broken, what it seems not to cover says nothing.
        let is_broken = |each: &Diagnostic| {
            each.code().starts_with("policy-") && each.code != Code::PolicyMayLapse && each.severity == Severity::Error
        };
        if all.iter().any(is_broken) {
            all.retain(|each| !matches!(each.code, Code::UngatedWrite | Code::PolicyMayLapse | Code::UnusedFact));
        }
        // A shared action or policy is checked once for each agent that uses it.
        let key = |each: &Diagnostic| (each.file().to_owned(), sameness(each));
        all.sort_by_cached_key(|each| (key(each), each.fix.is_none()));
        all.dedup_by_key(|each| key(each));
        all
    }

    /// Rules that lie beside an agent which takes none, and that no other agent takes either.
    fn unclaimed(&mut self, path: &Path, unit: &Unit) -> Option<Diagnostic> {
        let (agent, folder) = (unit.without_policy.clone()?, path.parent()?);
        let mut names = self.sources.list(&folder.join(".")).ok()??;
        names.retain(|name| matches!(&**name, "policies" | "policy") || name.ends_with(".rego"));
        names.sort();
        names.into_iter().find_map(|name| {
            let files = belay_policy::collect(self.sources, folder, &name).ok()?;
            let is_stage = |line: &str| line.starts_with("package belay.") && !line.trim_end().ends_with("_test");
            let staged: Vec<PathBuf> = files
                .iter()
                .filter(|file| file.text.lines().any(is_stage))
                .map(|file| self.sources.identify(&folder.join(&file.path)))
                .collect();
            let message = format!("this agent takes no policy, so the rules in `{name}` beside it are never asked");
            let is_unclaimed =
                !staged.is_empty() && self.sharers.of(path, &staged.iter().map(PathBuf::as_path).collect()).is_empty();
            is_unclaimed.then(|| {
                Diagnostic::new(
                    Code::PolicyMayLapse,
                    Note { message, ..agent.clone() },
                    format!("add `policy {name:?}` to it"),
                )
            })
        })
    }

    /// The doubts about its policies that no agent which shares them clears up.
    fn unresolved(&mut self, path: &Path, unit: &Unit) -> Vec<Diagnostic> {
        let mut doubts: Vec<_> = unit.typed.doubts.iter().filter(|(spot, _)| !unit.typed.resolves(spot)).collect();
        let files: BTreeSet<&Path> = doubts.iter().map(|(spot, _)| &*spot.file).collect();
        let mut is_partial = unit.is_partial;
        for other in self.sharers.of(path, &files) {
            let other = self.unit(&other);
            doubts.retain(|(spot, _)| !other.typed.resolves(spot));
            is_partial |= other.is_partial;
        }
        // What seems to be missing may be declared in the part that did not compile.
        let is_missing = |each: &Diagnostic| {
            matches!(each.code, Code::PolicyUnknownAction | Code::PolicyUnknownField) && !each.notes.is_empty()
        };
        let is_sure = |each: &&Diagnostic| !(is_partial && is_missing(each) && each.fix.is_none());
        doubts
            .into_iter()
            .map(|(_, diagnostic)| diagnostic)
            .filter(is_sure)
            .take(crate::report::MAX_ERRORS)
            .cloned()
            .collect()
    }
}

type Sameness = (usize, Code, Option<String>);

/// What tells a diagnostic from others in its file. In a policy, each agent words the same fault in its own way.
fn sameness(diagnostic: &Diagnostic) -> Sameness {
    let is_in_policy = diagnostic.code().starts_with("policy-") && !is_agent_file(diagnostic.file().as_ref());
    (diagnostic.main.span.start, diagnostic.code, (!is_in_policy).then(|| diagnostic.message().into()))
}
