//! The editor's buffers, laid over the disk.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use belay_compiler::internal::Note;
use belay_ir::sources::{Sources, read_text};
use belay_runtime::Disk;
use lsp_types::{Location, TextEdit, Uri};
use percent_encoding::percent_decode_str;

use super::params::{Change, Initialize, Located, Opened};
use super::{Refusal, positions};

#[derive(Clone)]
struct Document {
    /// As the editor spells it, if that is well formed.
    uri: Option<Uri>,
    /// With `\n` for each line ending, which moves no position.
    text: String,
    has_crlf: bool,
}

#[derive(Clone, Default)]
pub(super) struct Documents {
    open: BTreeMap<PathBuf, Document>,
    roots: Vec<PathBuf>,
    /// The `.agent` files of the project.
    pub(super) agents: BTreeSet<PathBuf>,
}

impl Sources for Documents {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        match self.open.get(&self.identify(path)) {
            Some(document) => Ok(document.text.clone().into_bytes()),
            None => Disk.read(path),
        }
    }

    fn list(&self, path: &Path) -> io::Result<Option<Vec<String>>> {
        let own = self.identify(path);
        if self.open.contains_key(&own) {
            return Ok(None);
        }
        let Some(saved) = Disk.list(path)? else { return Ok(None) };
        let mut names = BTreeSet::from_iter(saved);
        // A new file is in its folder before it is first saved.
        for file in self.open.keys().filter(|file| file.parent() == Some(&own)) {
            names.insert(file.file_name().unwrap_or_default().to_string_lossy().into_owned());
        }
        Ok(Some(names.into_iter().collect()))
    }

    fn identify(&self, path: &Path) -> PathBuf {
        let in_real_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
        path.canonicalize().ok().or_else(in_real_folder).unwrap_or_else(|| path.into())
    }
}

/// Anything that is not a policy or its data is taken for an agent, so that an unnamed buffer is one.
pub(super) fn is_agent(path: &Path) -> bool {
    !matches!(path.extension().and_then(|ending| ending.to_str()), Some("rego" | "json" | "yaml" | "yml" | "toml"))
}

impl Documents {
    pub(super) fn new(initialize: Initialize) -> Self {
        let mut documents = Self::default();
        let folders = initialize.workspace_folders.unwrap_or_default().into_iter().map(|folder| folder.uri);
        documents.roots = folders.chain(initialize.root_uri).map(|uri| documents.path(&uri)).collect();
        documents
    }

    fn path(&self, uri: &str) -> PathBuf {
        let Some(rest) = uri.strip_prefix("file://") else { return uri.replace('/', "_").into() };
        let path = percent_decode_str(rest.strip_prefix("localhost").unwrap_or(rest)).decode_utf8_lossy();
        // A drive's letter comes after a slash.
        self.identify(Path::new(if cfg!(windows) { path.trim_start_matches('/') } else { &path }))
    }

    pub(super) fn uri(&self, path: &Path) -> Option<Uri> {
        let path = self.identify(path);
        let editors = self.open.get(&path).and_then(|document| document.uri.clone());
        editors.or_else(|| belay::internal::uri(&path.to_string_lossy()).parse().ok())
    }

    pub(super) fn location(&self, place: &Note) -> Option<Location> {
        Some(Location::new(self.uri(place.file().as_ref())?, positions::range_of(place)))
    }

    pub(super) fn open_paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.open.keys()
    }

    /// A file outside every root brings its own folder with it or, if it is a policy, the one above.
    pub(super) fn rescan(&mut self) {
        let mut folders: BTreeSet<&Path> = self.roots.iter().map(PathBuf::as_path).collect();
        let mut agents = BTreeSet::new();
        for path in self.open.keys() {
            if is_agent(path) {
                agents.insert(path.clone());
            }
            if path.is_absolute() && !self.roots.iter().any(|root| path.starts_with(root)) {
                let folder = path.ancestors().nth(if is_agent(path) { 1 } else { 2 });
                folders.extend(folder.filter(|folder| folder.parent().is_some()));
            }
        }
        for project in folders.into_iter().flat_map(belay::Project::open) {
            agents.extend(project.files().map(|file| self.identify(file)));
        }
        self.agents = agents;
    }

    pub(super) fn open(&mut self, Opened { uri, text }: Opened) {
        let document = Document { uri: uri.parse().ok(), text: normal(&text), has_crlf: text.contains("\r\n") };
        self.open.insert(self.path(&uri), document);
        self.rescan();
    }

    pub(super) fn change(&mut self, changes: Change) {
        let path = self.path(&changes.text_document.uri);
        let Some(document) = self.open.get_mut(&path) else { return };
        for change in changes.content_changes {
            let bytes = match change.range {
                Some(range) => positions::offsets(&document.text, range),
                None => 0..document.text.len(),
            };
            if change.text.contains('\n') && bytes.len() == document.text.len() {
                document.has_crlf = change.text.contains("\r\n");
            }
            document.text.replace_range(bytes, &normal(&change.text));
        }
    }

    pub(super) fn close(&mut self, document: &Located) {
        self.open.remove(&self.path(&document.uri));
        self.rescan();
    }

    /// The same, but for the text of one file.
    pub(super) fn supposing(&self, path: &Path, text: String) -> Self {
        let mut copy = self.clone();
        copy.open.insert(path.into(), Document { uri: self.uri(path), text, has_crlf: false });
        copy
    }

    pub(super) fn path_and_text(&self, document: &Located) -> Result<(PathBuf, String), Refusal> {
        let path = self.path(&document.uri);
        let text = read_text(self, &path)?;
        Ok((path, text))
    }

    /// Replaces some bytes of a document's `text`, with the document's own line ending.
    pub(super) fn edit(&self, path: &Path, text: &str, bytes: std::ops::Range<usize>, new: &str) -> TextEdit {
        let has_crlf = self.open.get(path).is_some_and(|document| document.has_crlf);
        TextEdit::new(positions::range(text, bytes), if has_crlf { new.replace('\n', "\r\n") } else { new.into() })
    }
}

fn normal(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}
