//! The file system, for the compiler and the policy loader.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use belay_ir::sources::{Sources, is_agent_file};

/// Only here so that a wrong path cannot fill memory.
const MAX_FILE: u64 = 256 << 20;
/// Of text. The compiler holds a definition to it exactly, and UTF-16 with CRLF may take four times the bytes.
const MAX_DEFINITION: u64 = 4 << 20;

/// Gives `belay_compiler::compile` the files on disk.
#[derive(Clone, Copy, Debug)]
pub struct Disk;

impl Sources for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let is_policy = path.file_name().is_some_and(|name| belay_engine::is_policy_file(&name.to_string_lossy()));
        if (is_policy || is_agent_file(path)) && path.metadata()?.len() > 4 * MAX_DEFINITION + 2 {
            return Err(too_large(MAX_DEFINITION));
        }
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
        return Err(too_large(limit));
    }
    Ok(bytes)
}

fn too_large(limit: u64) -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, format!("it is larger than the size limit of {} MiB", limit >> 20))
}
