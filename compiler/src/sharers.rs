//! Finds the other `.agent` files that name a policy, so that one agent compiles alone as it does with the rest.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use belay_dsl::ast::Part;
use belay_ir::sources::{Sources, is_agent_file, is_searched, read_text};

/// The search ends after this many files and folders.
const MAX_ENTRIES: usize = 50_000;

pub(crate) struct Sharers<'a> {
    sources: &'a dyn Sources,
    /// Each file by its identity, as it was named, and once it is read the identities of the policies that it names.
    files: BTreeMap<PathBuf, (PathBuf, Option<Vec<PathBuf>>)>,
    searched: BTreeSet<PathBuf>,
}

impl<'a> Sharers<'a> {
    pub(crate) fn new(sources: &'a dyn Sources, files: impl IntoIterator<Item = PathBuf>) -> Self {
        let files = files.into_iter().map(|file| (sources.identify(&file), (file, None))).collect();
        Self { sources, files, searched: BTreeSet::new() }
    }

    /// The files other than `path` that take any of these policy files, which are given by identity.
    pub(crate) fn of(&mut self, path: &Path, policies: &BTreeSet<&Path>) -> Vec<PathBuf> {
        if policies.is_empty() {
            return Vec::new();
        }
        let (sources, own) = (self.sources, self.sources.identify(path));
        if !sources.policies_instead().is_empty() {
            return self
                .files
                .iter()
                .filter(|(identity, _)| **identity != own)
                .map(|(_, (file, _))| file.clone())
                .collect();
        }
        policies.iter().for_each(|policy| self.search(self.project_of(&own, policy)));
        let mut found = Vec::new();
        for (_, (file, roots)) in self.files.iter_mut().filter(|(identity, _)| **identity != own) {
            let roots = roots.get_or_insert_with(|| roots_of(sources, file));
            found.extend(
                roots.iter().any(|root| policies.iter().any(|policy| policy.starts_with(root))).then(|| file.clone()),
            );
        }
        found
    }

    /// The repository that holds both or, outside one, the nearest folder that does.
    fn project_of(&self, agent: &Path, policy: &Path) -> PathBuf {
        let mut common = agent.ancestors().skip(1).filter(|folder| policy.starts_with(folder)).peekable();
        let nearest = common.peek().copied().unwrap_or(Path::new(""));
        let is_root = |folder: &&Path| {
            self.sources
                .list_in_passing(folder)
                .ok()
                .flatten()
                .is_some_and(|names| names.iter().any(|name| name == ".git"))
        };
        common.find(is_root).unwrap_or(nearest).into()
    }

    fn search(&mut self, project: PathBuf) {
        let mut pending = std::collections::VecDeque::from([project]);
        for _ in 0..MAX_ENTRIES {
            let Some(path) = pending.pop_front() else { return };
            match self.sources.list_in_passing(&path) {
                Ok(Some(mut names)) if self.searched.insert(self.sources.identify(&path)) => {
                    names.sort();
                    pending.extend(names.iter().filter(|name| is_searched(name)).map(|name| path.join(name)));
                }
                Ok(None) if is_agent_file(&path) => {
                    self.files.entry(self.sources.identify(&path)).or_insert((path, None));
                }
                _ => {}
            }
        }
    }
}

fn roots_of(sources: &dyn Sources, file: &Path) -> Vec<PathBuf> {
    let (syntax, _) = belay_dsl::parse(&read_text(sources, file).unwrap_or_default());
    let written =
        syntax.agents.iter().flat_map(|agent| &agent.policies).filter_map(|text| match text.parts.as_slice() {
            [Part::Literal(path)] => Some(path),
            _ => None,
        });
    written.map(|path| sources.identify(&file.with_file_name(belay_ir::sources::join("", path)))).collect()
}
