//! Writing files, so that a reader or a crash never finds half of one.

use std::path::Path;

use crate::{Failure, Outcome, terminal};

/// Keeps the file's permissions, and writes through a symbolic link.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> Outcome<()> {
    swap(&path.canonicalize().unwrap_or_else(|_| path.into()), bytes)
        .map_err(|error| Failure(format!("cannot write {}: {error}", path.display())))
}

/// `-` is stdout. The page's data is JSON, so a control character in it can be escaped for a terminal's sake.
pub(crate) fn page(path: &Path, html: &str) -> Outcome<()> {
    match path == Path::new("-") {
        true => terminal::out(&terminal::escape_controls(html)),
        false => replace(path, html.as_bytes()),
    }
}

fn swap(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let existing = path.symlink_metadata().ok();
    // A device or a pipe cannot be replaced, and a file that is read-only must not be.
    if existing.as_ref().is_some_and(|existing| !existing.is_file() || existing.permissions().readonly()) {
        return std::fs::write(path, bytes);
    }
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    let draft = path.with_added_extension(format!("{}.tmp", std::process::id()));
    let written = std::fs::write(&draft, bytes)
        .and_then(|()| existing.map_or(Ok(()), |existing| std::fs::set_permissions(&draft, existing.permissions())))
        .and_then(|()| std::fs::rename(&draft, path));
    written.inspect_err(|_| drop(std::fs::remove_file(&draft)))
}
