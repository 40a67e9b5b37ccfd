//! Which files a program has written to and not yet closed. Rego that is cut off can still parse,
//! and a writer may pause for longer than two scans are apart. Only Linux tells.

#[cfg(target_os = "linux")]
mod linux {
    use std::collections::{BTreeMap, BTreeSet};
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;
    use std::os::unix::ffi::OsStrExt;
    use std::path::{Path, PathBuf};

    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};

    use crate::reload::snapshot::Seen;

    pub(crate) struct Writers {
        events: Option<OwnedFd>,
        folders: BTreeMap<i32, PathBuf>,
        open: BTreeSet<PathBuf>,
        /// They were there before their folder was watched.
        unheard: BTreeSet<PathBuf>,
    }

    impl Writers {
        pub(crate) fn new() -> Self {
            let events = inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC).ok();
            Self { events, folders: BTreeMap::new(), open: BTreeSet::new(), unheard: BTreeSet::new() }
        }

        pub(crate) fn watch(&mut self, seen: &Seen) {
            let Some(events) = &self.events else { return };
            let parents = seen.files().filter_map(|file| Some(file.canonicalize().ok()?.parent()?.to_owned()));
            let folders: BTreeSet<_> =
                seen.folders().filter_map(|folder| folder.canonicalize().ok()).chain(parents).collect();
            let kinds = WatchFlags::MODIFY | WatchFlags::CLOSE_WRITE | WatchFlags::MOVE | WatchFlags::DELETE;
            for folder in folders {
                let Ok(watch) = inotify::add_watch(events, &folder, kinds) else { continue };
                if self.folders.insert(watch, folder.clone()).is_none() {
                    let files = seen.files().filter_map(|file| file.canonicalize().ok());
                    self.unheard.extend(files.filter(|file| file.parent() == Some(&folder)));
                }
            }
        }

        /// Takes in what has happened since it was last called.
        pub(crate) fn listen(&mut self) {
            let Some(events) = &self.events else { return };
            let mut buffer = [MaybeUninit::uninit(); 4096];
            let mut reader = inotify::Reader::new(events, &mut buffer);
            while let Ok(event) = reader.next() {
                let name = event.file_name().map(|name| std::ffi::OsStr::from_bytes(name.to_bytes()));
                match self.folders.get(&event.wd()).zip(name).map(|(folder, name)| folder.join(name)) {
                    Some(path) if event.events().contains(ReadFlags::MODIFY) => drop(self.open.insert(path)),
                    Some(path) => drop(self.open.remove(&path)),
                    // Events were lost, or a folder has gone.
                    None => {
                        self.open.clear();
                        self.folders.remove(&event.wd());
                    }
                }
            }
        }

        pub(crate) fn unfinished<'a>(&mut self, seen: &'a Seen) -> Option<&'a Path> {
            self.listen();
            if self.open.is_empty() && self.unheard.is_empty() {
                return None;
            }
            let held = held_for_writing();
            self.unheard.retain(|file| held.contains(file));
            let is_open = |file: PathBuf| match self.open.contains(&file) {
                true => held.contains(&file) || is_recent(&file),
                false => self.unheard.contains(&file),
            };
            seen.files().find(|file| file.canonicalize().is_ok_and(is_open))
        }
    }

    /// Setting a file's time or length by its name looks like a write, and no closing follows.
    /// A writer in another container cannot be seen, so a short silence tells the two apart.
    fn is_recent(file: &Path) -> bool {
        let modified = file.metadata().and_then(|about| about.modified());
        modified.is_ok_and(|at| at.elapsed().is_ok_and(|age| age.as_secs() < 3))
    }

    /// A descriptor's link has the permissions that it was opened with.
    fn held_for_writing() -> BTreeSet<PathBuf> {
        let processes = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        let links = processes.filter_map(|process| process.path().join("fd").read_dir().ok()).flatten().flatten();
        let writable = links.filter(|link| link.metadata().is_ok_and(|about| !about.permissions().readonly()));
        writable.filter_map(|link| link.path().read_link().ok()).collect()
    }
}

#[cfg(target_os = "linux")]
pub(super) use linux::Writers;

#[cfg(not(target_os = "linux"))]
pub(super) struct Writers;

#[cfg(not(target_os = "linux"))]
impl Writers {
    pub(super) fn new() -> Self {
        Self
    }

    pub(super) fn watch(&mut self, _: &super::snapshot::Seen) {}

    pub(super) fn listen(&mut self) {}

    pub(super) fn unfinished<'a>(&mut self, _: &'a super::snapshot::Seen) -> Option<&'a std::path::Path> {
        None
    }
}
