//! How pure code is given files.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use crate::text;

/// A tree of files: a disk, an editor's buffers, or a map in memory.
pub trait Sources {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// The names in a folder, or `None` if the path is a file.
    fn list(&self, path: &Path) -> io::Result<Option<Vec<String>>>;

    /// The same for every path that leads to one file.
    fn identify(&self, path: &Path) -> PathBuf {
        join("", &path.to_string_lossy()).into()
    }

    /// As `list`, for a wide search that a watcher need not follow.
    #[doc(hidden)]
    fn list_in_passing(&self, path: &Path) -> io::Result<Option<Vec<String>>> {
        self.list(path)
    }

    /// The absolute paths of policies that every agent takes in place of its own files.
    #[doc(hidden)]
    fn policies_instead(&self) -> &[String] {
        &[]
    }
}

impl Sources for BTreeMap<PathBuf, String> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.get(&self.identify(path))
            .map(|text| text.clone().into_bytes())
            .ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn list(&self, path: &Path) -> io::Result<Option<Vec<String>>> {
        let path = &self.identify(path);
        let inside = self
            .keys()
            .filter_map(|file| Some(file.strip_prefix(path).ok()?.iter().next()?.to_string_lossy().into_owned()));
        let mut names: Vec<String> = inside.collect();
        names.dedup();
        if names.is_empty() { self.read(path).map(|_| None) } else { Ok(Some(names)) }
    }
}

/// Why a file could not be read as text.
#[derive(Debug, thiserror::Error)]
#[error("cannot read {}: {cause}; {fix}", path.display())]
pub struct Unreadable {
    pub path: PathBuf,
    pub cause: String,
    pub fix: String,
    /// Where the text is broken, if the file itself could be read.
    pub line: Option<usize>,
}

impl Unreadable {
    pub fn io(path: &Path, error: &io::Error) -> Self {
        let (cause, fix) = match error.kind() {
            io::ErrorKind::NotFound => ("it does not exist".into(), "check the path"),
            io::ErrorKind::FileTooLarge => (error.to_string(), "check the path, or split the file"),
            _ => (error.to_string(), "check the path and its permissions"),
        };
        Self { path: path.into(), cause, fix: fix.into(), line: None }
    }
}

/// Reads a file in any encoding and with any line ending that [`text::decode`] takes.
pub fn read_text(sources: &dyn Sources, path: &Path) -> Result<String, Unreadable> {
    let bytes = sources.read(path).map_err(|error| Unreadable::io(path, &error))?;
    text::decode(&bytes).map_err(|error| Unreadable {
        path: path.into(),
        cause: error.to_string(),
        fix: text::NotText::FIX.into(),
        line: Some(error.line),
    })
}

/// `path` as seen from where `folder` is seen, with `/` between names and no needless `.` or `..`.
pub fn join(folder: &str, path: &str) -> String {
    let absolute = path.starts_with('/');
    let whole = if absolute || folder.is_empty() { path.to_owned() } else { format!("{folder}/{path}") };
    let mut names: Vec<&str> = Vec::new();
    for name in whole.split(['/', '\\']) {
        match name {
            "" | "." => {}
            ".." if names.last().is_some_and(|last| *last != "..") => drop(names.pop()),
            _ => names.push(name),
        }
    }
    format!("{}{}", if whole.starts_with('/') { "/" } else { "" }, names.join("/"))
}

pub fn is_agent_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("agent"))
}

/// Whether a search for `.agent` files goes into a file or folder. Hidden ones and other tools' output are left out.
pub fn is_searched(name: &str) -> bool {
    !name.starts_with('.') && !matches!(name, "target" | "node_modules")
}
