//! The `.agent` files in the paths that a command is given.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use belay_ir::sources::{Sources, Unreadable, is_agent_file, is_searched};
use belay_runtime::Disk;

use crate::{Failure, Outcome};

pub(crate) fn agent_files(paths: &[PathBuf]) -> Outcome<BTreeSet<PathBuf>> {
    agent_files_in(&Disk, paths)
}

pub(crate) fn agent_files_in(sources: &dyn Sources, paths: &[PathBuf]) -> Outcome<BTreeSet<PathBuf>> {
    let mut files = BTreeSet::new();
    for path in paths {
        let mut found = Vec::new();
        match sources.list(path).map_err(|error| Unreadable::io(path, &error))? {
            Some(_) => search(sources, path, &mut BTreeSet::new(), &mut found)?,
            None => found.push(path.clone()),
        }
        if found.is_empty() {
            return Err(Failure(format!("there is no .agent file in {}; check the path", path.display())));
        }
        files
            .extend(found.into_iter().map(|file| file.strip_prefix(".").map_or_else(|_| file.clone(), Path::to_owned)));
    }
    Ok(files)
}

/// `visited` keeps a link to a folder above from looping.
fn search(
    sources: &dyn Sources,
    folder: &Path,
    visited: &mut BTreeSet<PathBuf>,
    found: &mut Vec<PathBuf>,
) -> Result<(), Unreadable> {
    if !visited.insert(sources.identify(folder)) {
        return Ok(());
    }
    let names = sources.list(folder).map_err(|error| Unreadable::io(folder, &error))?;
    for path in BTreeSet::from_iter(names.into_iter().flatten())
        .iter()
        .filter(|name| is_searched(name))
        .map(|name| folder.join(name))
    {
        if path.is_dir() {
            search(sources, &path, visited, found)?;
        } else if is_agent_file(&path) {
            found.push(path);
        }
    }
    Ok(())
}
