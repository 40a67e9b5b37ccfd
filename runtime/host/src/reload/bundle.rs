//! Reads an OPA bundle. Nothing of it is written to disk.

use std::collections::BTreeMap;
use std::io::Read;

use belay_ir::text;
use serde_json::Value as Json;

use super::signature::Trust;

pub(super) const MAX_PACKED: usize = 16 << 20;
const MAX_UNPACKED: u64 = 64 << 20;

pub(super) struct Bundle {
    /// Its policies and data, by their paths without a leading `/`.
    pub(super) files: BTreeMap<String, String>,
    /// As its manifest has it.
    pub(super) revision: Option<String>,
}

pub(super) fn too_large() -> String {
    format!("it is over the limit of {} MiB, or {} MiB unpacked", MAX_PACKED >> 20, MAX_UNPACKED >> 20)
}

pub(super) fn read(packed: &[u8], trust: &Trust) -> Result<Bundle, String> {
    let files = unpack(packed)?;
    if files.contains_key("patch.json") {
        return Err("it is a delta bundle (it holds patch.json); publish a whole one".into());
    }
    trust.verify(&files)?;
    let manifest = files.get(".manifest").map(|bytes| serde_json::from_slice::<Json>(bytes)).transpose();
    let manifest = manifest.map_err(|error| format!("its .manifest is not JSON: {error}"))?.unwrap_or_default();
    let revision = manifest["revision"].as_str().filter(|name| !name.is_empty()).map(|name| text::clip(name, 200));
    let mut texts = BTreeMap::new();
    for (path, bytes) in files {
        let name = path.rsplit('/').next().unwrap_or_default();
        // macOS's tar adds a `._` file beside each.
        if belay_engine::is_policy_file(name) && !name.starts_with("._") {
            // `opa build .hidden/policies` gives such paths, and the walk of a folder would skip their rules.
            let shown = path
                .split('/')
                .map(|step| step.strip_prefix('.').map_or(step.into(), |rest| format!("_{rest}")))
                .collect::<Vec<_>>()
                .join("/");
            let text = text::decode(&bytes).map_err(|error| format!("{path}: {error}"))?;
            if texts.insert(shown, text).is_some() {
                return Err(format!("it holds {path:?} twice"));
            }
        }
    }
    Ok(Bundle { files: texts, revision })
}

fn unpack(packed: &[u8]) -> Result<BTreeMap<String, Vec<u8>>, String> {
    let damaged =
        |error: std::io::Error| format!("it is cut off or is not a .tar.gz ({error}); build it with `opa build`");
    // All of it is inflated first, since the checksum that shows it to be whole comes last.
    let mut archive = Vec::new();
    flate2::read::MultiGzDecoder::new(packed).take(MAX_UNPACKED + 1).read_to_end(&mut archive).map_err(damaged)?;
    if packed.len() > MAX_PACKED || archive.len() as u64 > MAX_UNPACKED {
        return Err(too_large());
    } else if !archive.ends_with(&[0; 1024]) {
        return Err(damaged(std::io::Error::other("the archive has no end")));
    }
    let mut files = BTreeMap::new();
    for entry in tar::Archive::new(&archive[..]).entries().map_err(damaged)? {
        let mut entry = entry.map_err(damaged)?;
        let (name, kind) = (String::from_utf8_lossy(&entry.path_bytes()).into_owned(), entry.header().entry_type());
        let path = inside(&name).ok_or_else(|| format!("it names a path outside itself: {name:?}"))?;
        if kind.is_dir() || kind.is_pax_global_extensions() {
            continue;
        } else if !kind.is_file() {
            return Err(format!("{name:?} is a link or a device; a bundle holds only plain files"));
        }
        let mut bytes = Vec::new();
        entry.read_to_end(&mut bytes).map_err(damaged)?;
        if files.insert(path, bytes).is_some() {
            return Err(format!("it holds {name:?} twice"));
        }
    }
    Ok(files)
}

pub(super) fn inside(name: &str) -> Option<String> {
    let steps: Vec<&str> = name.split(['/', '\\']).filter(|step| !matches!(*step, "" | ".")).collect();
    (!steps.contains(&"..")).then(|| steps.join("/"))
}
