//! The files that `belay check` is given.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use belay_ir::sources::{Unreadable, is_agent_file, is_searched};

use crate::{Failure, Outcome};

pub(crate) fn agent_files(paths: &[PathBuf]) -> Outcome<BTreeSet<PathBuf>> {
    let mut files = BTreeSet::new();
    for path in paths {
        let mut found = Vec::new();
        match path.metadata().map_err(|error| Unreadable::io(path, &error))?.is_dir() {
            true => search(path, &mut BTreeSet::new(), &mut found)?,
            false => found.push(path.clone()),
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
fn search(folder: &Path, visited: &mut BTreeSet<PathBuf>, found: &mut Vec<PathBuf>) -> Result<(), Unreadable> {
    let unreadable = |error| Unreadable::io(folder, &error);
    if !visited.insert(folder.canonicalize().map_err(unreadable)?) {
        return Ok(());
    }
    let entries = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let entries: BTreeSet<PathBuf> = entries.map_err(unreadable)?;
    for path in entries {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if !is_searched(&name) {
            continue;
        } else if path.is_dir() {
            search(&path, visited, found)?;
        } else if is_agent_file(&path) {
            found.push(path);
        }
    }
    Ok(())
}
