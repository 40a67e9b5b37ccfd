//! The editor's buffers laid over the disk, and the protocol's URIs and UTF-16 positions.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use belay_compiler::internal::Note;
use belay_ir::sources::{Sources, read_text};
use belay_runtime::Disk;
use percent_encoding::percent_decode_str;
use serde_json::{Value as Json, json};

use crate::check;

#[derive(Clone)]
struct Document {
    uri: String,
    /// With `\n` for each line ending, which moves no position.
    text: String,
    has_crlf: bool,
}

#[derive(Clone)]
pub(super) struct Documents {
    open: BTreeMap<PathBuf, Document>,
    roots: Vec<PathBuf>,
    /// The `.agent` files of the project.
    pub(super) agents: BTreeSet<PathBuf>,
}

impl Sources for Documents {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.open
            .get(&self.identify(path))
            .map_or_else(|| Disk.read(path), |document| Ok(document.text.clone().into_bytes()))
    }

    fn list(&self, path: &Path) -> io::Result<Option<Vec<String>>> {
        let own = self.identify(path);
        if self.open.contains_key(&own) {
            return Ok(None);
        }
        // A new file is in its folder before it is first saved.
        let unsaved = self
            .open
            .keys()
            .filter(|file| file.parent() == Some(&own))
            .filter_map(|file| Some(file.file_name()?.to_string_lossy().into_owned()));
        Ok(Disk
            .list(path)?
            .map(|names| names.into_iter().chain(unsaved).collect::<BTreeSet<_>>().into_iter().collect()))
    }

    fn identify(&self, path: &Path) -> PathBuf {
        let in_real_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
        path.canonicalize().ok().or_else(in_real_folder).unwrap_or_else(|| path.into())
    }
}

/// Anything that is not a policy or its data is taken for an agent, so that an unnamed buffer is one.
pub(super) fn is_agent(path: &Path) -> bool {
    !path.extension().is_some_and(|ending| ["rego", "json", "yaml", "yml", "toml"].iter().any(|other| ending == *other))
}

impl Documents {
    pub(super) fn new(initialize: &Json) -> Self {
        let folders = initialize["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
        let mut documents = Self { open: BTreeMap::new(), roots: Vec::new(), agents: BTreeSet::new() };
        documents.roots =
            folders.chain([&initialize["rootUri"]]).filter_map(Json::as_str).map(|uri| documents.path(uri)).collect();
        documents.roots.dedup();
        documents
    }

    fn path(&self, uri: &str) -> PathBuf {
        let Some(rest) = uri.strip_prefix("file://") else { return uri.replace('/', "_").into() };
        let path = percent_decode_str(rest.strip_prefix("localhost").unwrap_or(rest)).decode_utf8_lossy();
        // A drive's letter comes after a slash.
        self.identify(Path::new(if cfg!(windows) { path.trim_start_matches('/') } else { &path }))
    }

    pub(super) fn uri(&self, path: &Path) -> String {
        let path = self.identify(path);
        self.open
            .get(&path)
            .map_or_else(|| belay::internal::uri(&path.to_string_lossy()), |document| document.uri.clone())
    }

    pub(super) fn open_paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.open.keys()
    }

    /// A file outside every root brings its own folder with it or, if it is a policy, the one above.
    pub(super) fn rescan(&mut self) {
        let strays =
            self.open.keys().filter(|path| path.is_absolute() && !self.roots.iter().any(|root| path.starts_with(root)));
        let folders = strays
            .filter_map(|path| path.ancestors().nth(if is_agent(path) { 1 } else { 2 }))
            .filter(|folder| folder.parent().is_some());
        let found = self.roots.iter().map(PathBuf::as_path).chain(folders).collect::<BTreeSet<_>>().into_iter();
        let found = found
            .flat_map(|folder| check::agent_files(&[folder.into()]).unwrap_or_default())
            .map(|path| self.identify(&path));
        self.agents = found.chain(self.open.keys().filter(|path| is_agent(path)).cloned()).collect();
    }

    pub(super) fn open(&mut self, item: &Json) {
        let (Some(uri), Some(text)) = (item["uri"].as_str(), item["text"].as_str()) else { return };
        self.open
            .insert(self.path(uri), Document { uri: uri.into(), text: normal(text), has_crlf: text.contains("\r\n") });
        self.rescan();
    }

    pub(super) fn change(&mut self, params: &Json) {
        let Some(document) =
            params["textDocument"]["uri"].as_str().map(|uri| self.path(uri)).and_then(|path| self.open.get_mut(&path))
        else {
            return;
        };
        for change in params["contentChanges"].as_array().into_iter().flatten() {
            let range = change
                .get("range")
                .filter(|range| !range.is_null())
                .map_or(0..document.text.len(), |range| offsets(&document.text, range));
            let new = change["text"].as_str().unwrap_or_default();
            if new.contains('\n') && range.len() == document.text.len() {
                document.has_crlf = new.contains("\r\n");
            }
            document.text.replace_range(range, &normal(new));
        }
    }

    pub(super) fn close(&mut self, params: &Json) {
        params["textDocument"]["uri"].as_str().map(|uri| self.path(uri)).and_then(|path| self.open.remove(&path));
        self.rescan();
    }

    /// The same, but for the text of one file.
    pub(super) fn supposing(&self, path: &Path, text: String) -> Self {
        let mut copy = self.clone();
        copy.open.insert(path.into(), Document { uri: self.uri(path), text, has_crlf: false });
        copy
    }

    /// The document that a request is about.
    pub(super) fn text(&self, params: &Json) -> Result<(PathBuf, String), String> {
        let path = self.path(params["textDocument"]["uri"].as_str().ok_or("the request names no document")?);
        read_text(self, &path).map(|text| (path, text)).map_err(|error| error.to_string())
    }

    pub(super) fn with_own_ending(&self, path: &Path, text: &str) -> String {
        if self.open.get(path).is_some_and(|document| document.has_crlf) {
            text.replace('\n', "\r\n")
        } else {
            text.into()
        }
    }

    pub(super) fn location(&self, place: &Note) -> Json {
        json!({ "uri": self.uri(place.file().as_ref()), "range": range_of(place) })
    }
}

fn normal(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

/// A position past the end of its line, or of the text, is that end.
pub(super) fn offset(text: &str, position: &Json) -> usize {
    let number = |name: &str| position[name].as_u64().and_then(|number| usize::try_from(number).ok()).unwrap_or(0);
    let start: usize = text.split_inclusive('\n').take(number("line")).map(str::len).sum();
    let mut units = 0;
    let before = text[start..].chars().take_while(|c| {
        units += c.len_utf16();
        *c != '\n' && units <= number("character")
    });
    start + before.map(char::len_utf8).sum::<usize>()
}

pub(super) fn offsets(text: &str, range: &Json) -> Range<usize> {
    let start = offset(text, &range["start"]);
    start..offset(text, &range["end"]).max(start)
}

pub(super) fn range(text: &str, bytes: Range<usize>) -> Json {
    let position = |offset: usize| {
        let before = &text[..text.floor_char_boundary(offset)];
        json!({ "line": before.matches('\n').count(), "character": before.rsplit('\n').next().unwrap_or_default().encode_utf16().count() })
    };
    json!({ "start": position(bytes.start), "end": position(bytes.end) })
}

pub(super) fn range_of(place: &Note) -> Json {
    let [start, end] = place.utf16_ends().map(|(line, character)| json!({ "line": line, "character": character }));
    json!({ "start": start, "end": end })
}
