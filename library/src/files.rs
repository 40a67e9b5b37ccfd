//! Finding `.agent` files, reading attachments, and writing a file so that a reader or a crash never finds half of it.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::{fs, io};

use belay_ir::sources::{Sources, Unreadable, is_agent_file, is_searched};

use crate::{Attachment, Error};

/// A path that is a file is taken whatever its name, and a folder is searched.
pub(crate) fn agent_files(sources: &dyn Sources, paths: &[PathBuf]) -> Result<BTreeSet<PathBuf>, Error> {
    let mut files = BTreeSet::new();
    for path in paths {
        let mut found = Vec::new();
        match sources.list(path).map_err(|error| Unreadable::io(path, &error))? {
            Some(_) => search(sources, path, &mut BTreeSet::new(), &mut found)?,
            None => found.push(path.clone()),
        }
        if found.is_empty() {
            return Err(Error::NoAgentFile { path: path.clone() });
        }
        for file in &found {
            files.insert(file.strip_prefix(".").unwrap_or(file).to_owned());
        }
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
    let mut names = sources.list(folder).map_err(|error| Unreadable::io(folder, &error))?.unwrap_or_default();
    names.retain(|name| is_searched(name));
    names.sort();
    for name in names {
        let path = folder.join(name);
        if path.is_dir() {
            search(sources, &path, visited, found)?;
        } else if is_agent_file(&path) {
            found.push(path);
        }
    }
    Ok(())
}

pub fn absolute(path: &Path) -> Result<PathBuf, Error> {
    std::path::absolute(path).map_err(|source| Error::BadPath { path: path.into(), source })
}

pub fn folder_of(file: &Path) -> Result<PathBuf, Error> {
    let mut folder = absolute(file)?;
    folder.pop();
    Ok(folder)
}

/// Reads an image or a PDF, for [`Request::attach`](crate::Request::attach). A model is told its name, not its folder.
pub fn read_attachment(path: impl AsRef<Path>) -> Result<Attachment, Error> {
    let path = path.as_ref();
    let unreadable = |error| Unreadable::io(path, &error);
    let mut content = Vec::new();
    let file = fs::File::open(path).map_err(unreadable)?;
    file.take(Attachment::MAX_BYTES as u64 + 1).read_to_end(&mut content).map_err(unreadable)?;
    Ok(Attachment::read(path.file_name().unwrap_or_default().to_string_lossy(), content)?)
}

/// Keeps the file's permissions, and writes through a symbolic link.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let target = path.canonicalize().unwrap_or_else(|_| path.into());
    swap(&target, bytes).map_err(|source| Error::Write { path: path.into(), source })
}

fn swap(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = path.symlink_metadata().ok();
    // A device or a pipe cannot be replaced, and a file that is read-only must not be.
    if existing.as_ref().is_some_and(|existing| !existing.is_file() || existing.permissions().readonly()) {
        return fs::write(path, bytes);
    }
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let draft = path.with_added_extension(format!("{}.tmp", std::process::id()));
    let write_and_rename = || {
        fs::write(&draft, bytes)?;
        if let Some(existing) = &existing {
            fs::set_permissions(&draft, existing.permissions())?;
        }
        fs::rename(&draft, path)
    };
    let written = write_and_rename();
    if written.is_err() {
        fs::remove_file(&draft).ok();
    }
    written
}
