//! Hears when the files of a load may have changed, and which of them a program is still writing.
//!
//! Rego that is cut off can still parse, and a writer may pause for longer than the files must be quiet.
//! Only Linux tells when a file is closed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use notify::event::ModifyKind;
use notify::{Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};

use super::Nudge;
use super::snapshot::Seen;

/// A writer in another container cannot be seen, so a file that was modified this lately counts as still open.
const RECENT: Duration = Duration::from_secs(3);

pub(super) struct Watcher {
    /// Absent if the system has no more to give. Changes are then found by the regular scan alone.
    events: Option<RecommendedWatcher>,
    folders: BTreeSet<PathBuf>,
    files: BTreeSet<PathBuf>,
    /// The files that have been written to, and not closed since.
    open: Arc<Mutex<BTreeSet<PathBuf>>>,
    /// Files that are new to a load, or whose folder is, so that a write to them may have gone unheard.
    unheard: BTreeSet<PathBuf>,
}

impl Watcher {
    pub(super) fn new(nudge: Nudge) -> Self {
        let open = Arc::<Mutex<BTreeSet<PathBuf>>>::default();
        let shared = open.clone();
        let handler = move |event: notify::Result<Event>| {
            if let Ok(event) = event {
                note(&mut lock(&shared), event);
            }
            nudge.scan();
        };
        let kinds = EventKindMask::CORE | EventKindMask::ACCESS_CLOSE;
        let events = RecommendedWatcher::new(handler, notify::Config::default().with_event_kinds(kinds)).ok();
        Self { events, folders: BTreeSet::new(), files: BTreeSet::new(), open, unheard: BTreeSet::new() }
    }

    /// Watches the folders of these files, and no others.
    pub(super) fn watch(&mut self, seen: &Seen) {
        let Some(events) = &mut self.events else { return };
        let files: BTreeSet<PathBuf> = seen.files().filter_map(|file| file.canonicalize().ok()).collect();
        let mut folders: BTreeSet<PathBuf> = seen.folders().filter_map(|folder| folder.canonicalize().ok()).collect();
        folders.extend(files.iter().filter_map(|file| file.parent().map(Path::to_owned)));
        for gone in self.folders.difference(&folders) {
            events.unwatch(gone).ok();
        }
        // Each is watched again, since a folder of the same name may be a new one.
        let watched = events.watched_paths().unwrap_or_default();
        for folder in &folders {
            if !watched.iter().any(|known| known.path == *folder) {
                let inside = files.iter().filter(|file| file.parent() == Some(folder));
                self.unheard.extend(inside.cloned());
            }
            events.watch(folder, RecursiveMode::NonRecursive).ok();
        }
        self.unheard.extend(files.difference(&self.files).cloned());
        self.folders = folders;
        self.files = files;
    }

    pub(super) fn unfinished<'a>(&mut self, seen: &'a Seen) -> Option<&'a Path> {
        if !cfg!(target_os = "linux") || (lock(&self.open).is_empty() && self.unheard.is_empty()) {
            return None;
        }
        let held = held_for_writing();
        self.unheard.retain(|file| held.contains(file));
        let open = lock(&self.open);
        // Setting a file's time or length by its name looks like a write, and no closing follows.
        let is_unfinished = |file: PathBuf| match open.contains(&file) {
            true => held.contains(&file) || is_recent(&file),
            false => self.unheard.contains(&file),
        };
        seen.files().find(|file| file.canonicalize().is_ok_and(is_unfinished))
    }
}

fn lock(open: &Mutex<BTreeSet<PathBuf>>) -> MutexGuard<'_, BTreeSet<PathBuf>> {
    open.lock().unwrap_or_else(PoisonError::into_inner)
}

fn note(open: &mut BTreeSet<PathBuf>, event: Event) {
    match event.kind {
        _ if event.need_rescan() => open.clear(),
        EventKind::Modify(ModifyKind::Data(_)) if cfg!(target_os = "linux") => open.extend(event.paths),
        EventKind::Access(_) | EventKind::Modify(ModifyKind::Name(_)) | EventKind::Remove(_) => {
            for path in &event.paths {
                open.remove(path);
            }
        }
        _ => {}
    }
}

fn is_recent(file: &Path) -> bool {
    let modified = file.metadata().and_then(|about| about.modified());
    modified.is_ok_and(|at| at.elapsed().is_ok_and(|age| age < RECENT))
}

/// The files that any process has open for writing. A descriptor's link has the permissions that it was opened with.
fn held_for_writing() -> BTreeSet<PathBuf> {
    let mut held = BTreeSet::new();
    for process in std::fs::read_dir("/proc").into_iter().flatten().flatten() {
        for link in process.path().join("fd").read_dir().into_iter().flatten().flatten() {
            if link.metadata().is_ok_and(|about| !about.permissions().readonly()) {
                held.extend(link.path().read_link());
            }
        }
    }
    held
}
