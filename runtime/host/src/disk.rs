//! The file system, for the compiler and the policy loader.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use belay_ir::sources::Sources;

/// Far above every limit on a definition, and only here so that a wrong path cannot fill memory.
const MAX_FILE: u64 = 256 << 20;

/// Gives `belay_compiler::compile` the files on disk.
#[derive(Clone, Copy, Debug)]
pub struct Disk;

impl Sources for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        read_at_most(path, MAX_FILE)
    }

    fn list(&self, path: &Path) -> io::Result<Option<Vec<String>>> {
        if !path.metadata()?.is_dir() {
            return Ok(None);
        }
        path.read_dir()?
            .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()))
            .collect::<io::Result<_>>()
            .map(Some)
    }

    fn identify(&self, path: &Path) -> PathBuf {
        path.canonicalize().unwrap_or_else(|_| path.into())
    }
}

pub(crate) fn read_at_most(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(io::Error::other(format!("it is larger than the size limit of {} MiB", limit >> 20)));
    }
    Ok(bytes)
}
