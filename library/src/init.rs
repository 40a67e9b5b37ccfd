//! A new project: a small agent that checks, passes its tests and runs with no key.

use std::path::{Path, PathBuf};

use belay_ir::written;

use crate::Error;
use crate::files::{absolute, replace};
use crate::import::identifier;

const AGENT: &str = include_str!("../template/demo.agent");
const OTHERS: [(&str, &str); 4] = [
    ("policies/refunds.rego", include_str!("../template/policies/refunds.rego")),
    ("policies/data.json", include_str!("../template/policies/data.json")),
    ("data/orders/A-1.json", include_str!("../template/data/orders/A-1.json")),
    ("data/orders/A-2.json", include_str!("../template/data/orders/A-2.json")),
];
/// A project's own configuration and list of ignored files stay as they are.
const UNLESS_PRESENT: [(&str, &str); 2] =
    [("belay.toml", include_str!("../template/belay.toml")), (".gitignore", ".belay/\n")];

/// Starts a project in a folder, with an agent named after it. Gives the files that were written, the agent's first.
pub fn init(folder: impl AsRef<Path>) -> Result<Vec<PathBuf>, Error> {
    let folder = folder.as_ref();
    let whole = folder.canonicalize().or_else(|_| absolute(folder))?;
    let name = identifier(&whole.file_name().unwrap_or("demo".as_ref()).to_string_lossy());
    let agent = AGENT.replace("agent demo {", &format!("agent {} {{", written::name(&name)));

    let mut files = vec![(folder.join(format!("{name}.agent")), agent.as_str())];
    for (path, text) in OTHERS {
        files.push((folder.join(path), text));
    }
    for (path, text) in UNLESS_PRESENT {
        if !folder.join(path).exists() {
            files.push((folder.join(path), text));
        }
    }
    if let Some((path, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        return Err(Error::AlreadyExists { path: path.clone() });
    }
    for (path, text) in &files {
        replace(path, text.as_bytes())?;
    }
    Ok(files.into_iter().map(|(path, _)| path).collect())
}
