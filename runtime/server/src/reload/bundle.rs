//! Reads an OPA bundle. Nothing of it is written to disk.

use std::collections::BTreeMap;
use std::io::{self, Read};

use belay_ir::text;
use serde_json::Value as Json;

use super::signature::{SignatureError, Trust};
use crate::fetch::FetchError;

pub(super) const MAX_PACKED: usize = 16 << 20;
const MAX_UNPACKED: u64 = 64 << 20;

#[derive(Debug, thiserror::Error)]
pub enum BundleError {
    #[error("it has not been fetched yet")]
    NotFetched,
    #[error(transparent)]
    Fetch(#[from] FetchError),
    #[error("it is over the limit of {} MiB, or {} MiB unpacked", MAX_PACKED >> 20, MAX_UNPACKED >> 20)]
    TooLarge,
    #[error("it is cut off or is not a .tar.gz ({0}); build it with `opa build`")]
    Damaged(#[from] io::Error),
    #[error("it is a delta bundle (it holds patch.json); publish a whole one")]
    Delta,
    #[error("its .manifest is not JSON: {0}")]
    Manifest(serde_json::Error),
    #[error("it names a path outside itself: {0:?}")]
    Outside(String),
    #[error("{0:?} is a link or a device; a bundle holds only plain files")]
    NotAFile(String),
    #[error("it holds {0:?} twice")]
    Twice(String),
    #[error("{path}: {cause}")]
    NotText { path: String, cause: text::NotText },
    #[error("it holds no policy")]
    Empty,
    #[error(transparent)]
    Signature(#[from] SignatureError),
}

pub(super) struct Bundle {
    /// Its policies and data, by their paths without a leading `/`.
    pub(super) files: BTreeMap<String, String>,
    /// As its manifest has it.
    pub(super) revision: Option<String>,
}

pub(super) fn read(packed: &[u8], trust: &Trust) -> Result<Bundle, BundleError> {
    let files = unpack(packed)?;
    if files.contains_key("patch.json") {
        return Err(BundleError::Delta);
    }
    trust.verify(&files)?;
    let manifest: Json = match files.get(".manifest") {
        Some(bytes) => serde_json::from_slice(bytes).map_err(BundleError::Manifest)?,
        None => Json::Null,
    };
    let revision = manifest["revision"].as_str().filter(|name| !name.is_empty()).map(|name| text::clip(name, 200));

    let mut texts = BTreeMap::new();
    for (path, bytes) in files {
        let name = path.rsplit('/').next().unwrap_or_default();
        // macOS's tar adds a `._` file beside each.
        if !belay_engine::is_policy_file(name) || name.starts_with("._") {
            continue;
        }
        let text = text::decode(&bytes).map_err(|cause| BundleError::NotText { path: path.clone(), cause })?;
        if texts.insert(unhidden(&path), text).is_some() {
            return Err(BundleError::Twice(path));
        }
    }
    if texts.is_empty() {
        return Err(BundleError::Empty);
    }
    Ok(Bundle { files: texts, revision })
}

/// `opa build .hidden/policies` gives paths with a leading dot, and the walk of a folder would skip their rules.
fn unhidden(path: &str) -> String {
    let visible = |step: &str| step.strip_prefix('.').map_or(step.into(), |rest| format!("_{rest}"));
    path.split('/').map(visible).collect::<Vec<_>>().join("/")
}

fn unpack(packed: &[u8]) -> Result<BTreeMap<String, Vec<u8>>, BundleError> {
    // All of it is inflated first, since the checksum that shows it to be whole comes last.
    let mut archive = Vec::new();
    flate2::read::MultiGzDecoder::new(packed).take(MAX_UNPACKED + 1).read_to_end(&mut archive)?;
    if packed.len() > MAX_PACKED || archive.len() as u64 > MAX_UNPACKED {
        return Err(BundleError::TooLarge);
    }
    if !archive.ends_with(&[0; 1024]) {
        return Err(io::Error::other("the archive has no end").into());
    }
    let mut files = BTreeMap::new();
    for entry in tar::Archive::new(&archive[..]).entries()? {
        let mut entry = entry?;
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let Some(path) = inside(&name) else { return Err(BundleError::Outside(name)) };
        let kind = entry.header().entry_type();
        if kind.is_dir() || kind.is_pax_global_extensions() {
            continue;
        }
        if !kind.is_file() {
            return Err(BundleError::NotAFile(name));
        }
        let mut bytes = Vec::new();
        entry.read_to_end(&mut bytes)?;
        if files.insert(path, bytes).is_some() {
            return Err(BundleError::Twice(name));
        }
    }
    Ok(files)
}

/// The path from the bundle's root, or `None` if it leads out of that.
pub(super) fn inside(name: &str) -> Option<String> {
    let steps: Vec<&str> = name.split(['/', '\\']).filter(|step| !matches!(*step, "" | ".")).collect();
    (!steps.contains(&"..")).then(|| steps.join("/"))
}
