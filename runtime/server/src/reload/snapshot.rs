//! The files as one load saw them, and whether they are still so.
//!
//! An event only says when to compare. Contents decide, so a swapped link or a renamed file is a change like any other.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use belay_ir::sources::{Sources, is_agent_file};
use belay_runtime::Disk;

/// A larger file is told by its size and time, which is far cheaper than reading it many times a second.
const MOST_COMPARED: u64 = 256 << 10;

#[derive(Clone, PartialEq)]
enum FileState {
    Content(Vec<u8>),
    Stamp(u64, Option<SystemTime>, PathBuf),
    /// Only the names that could matter.
    Folder(Vec<String>),
    Unreadable(io::ErrorKind),
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Seen(BTreeMap<PathBuf, FileState>);

impl Seen {
    pub(super) fn is_current(&self) -> bool {
        self.0.iter().all(|(path, state)| read_state(path) == *state)
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().filter(|(_, state)| !matches!(state, FileState::Folder(_))).map(|(path, _)| &**path)
    }

    pub(super) fn folders(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().filter(|(_, state)| matches!(state, FileState::Folder(_))).map(|(path, _)| &**path)
    }
}

fn read_state(path: &Path) -> FileState {
    let state = path.metadata().and_then(|about| match about.len() {
        _ if about.is_dir() => {
            let mut names = Disk.list(path)?.unwrap_or_default();
            // A link that leads nowhere may have been a folder of rules, so it stays to be complained of.
            names.retain(|name| !name.starts_with('.') && (is_source(name.as_ref()) || !path.join(name).is_file()));
            names.sort();
            Ok(FileState::Folder(names))
        }
        size if size > MOST_COMPARED || !about.is_file() => {
            Ok(FileState::Stamp(size, about.modified().ok(), Disk.identify(path)))
        }
        _ => Disk.read(path).map(FileState::Content),
    });
    state.unwrap_or_else(|error| FileState::Unreadable(error.kind()))
}

fn is_source(path: &Path) -> bool {
    is_agent_file(path) || belay_engine::is_policy_file(&path.file_name().unwrap_or_default().to_string_lossy())
}

/// The disk, noting what is read from it.
#[derive(Default)]
pub(super) struct Snapshot {
    seen: RefCell<Seen>,
    pub(super) instead: Option<String>,
    /// The files of a bundle, which lie under `instead`.
    pub(super) bundle: Option<BTreeMap<PathBuf, String>>,
}

impl Snapshot {
    pub(super) fn into_seen(self) -> Seen {
        self.seen.into_inner()
    }

    /// As it was when it was first asked for.
    fn state(&self, path: &Path) -> FileState {
        self.seen.borrow_mut().0.entry(path.into()).or_insert_with(|| read_state(path)).clone()
    }

    fn bundled(&self, path: &Path) -> Option<&BTreeMap<PathBuf, String>> {
        self.bundle.as_ref().filter(|_| self.instead.as_ref().is_some_and(|root| path.starts_with(root)))
    }
}

impl Sources for Snapshot {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        match self.bundled(path) {
            Some(files) => files.read(path),
            None if let FileState::Content(bytes) = self.state(path) => Ok(bytes),
            None => Disk.read(path),
        }
    }

    fn list(&self, path: &Path) -> io::Result<Option<Vec<String>>> {
        match (self.bundled(path), Disk.list(path)) {
            (Some(files), _) => files.list(path),
            (None, Ok(None)) => Ok(None),
            (None, listed) => match self.state(path) {
                FileState::Folder(names) => Ok(Some(names)),
                _ => listed,
            },
        }
    }

    fn identify(&self, path: &Path) -> PathBuf {
        Disk.identify(path)
    }

    fn list_in_passing(&self, path: &Path) -> io::Result<Option<Vec<String>>> {
        Disk.list(path)
    }

    fn policies_instead(&self) -> &[String] {
        self.instead.as_slice()
    }
}
