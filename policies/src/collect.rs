//! Gathers the files that a `policy` line names.

use std::path::Path;

use belay_ir::PolicyFile;
use belay_ir::sources::{Sources, Unreadable, join, read_text};

/// Bounds the walk, which a loop of symbolic links would never end.
const MAX_FOLDER_DEPTH: usize = 16;

/// The Rego and data files at `root`, a file or a folder under `folder`, in a fixed order.
pub fn collect(sources: &dyn Sources, folder: &Path, root: &str) -> Result<Vec<PolicyFile>, Unreadable> {
    if crate::is_ready_made(root) {
        return crate::ready_made::files(root);
    }
    let mut files = Vec::new();
    walk(sources, folder, root, None, &mut files)?;
    if files.is_empty() {
        // A folder that was emptied by mistake must not read as "no rules".
        let fix = "name a `.rego` file, or a folder that holds some".into();
        return Err(Unreadable { path: folder.join(root), cause: "it holds no policy".into(), fix, line: None });
    }
    Ok(files)
}

/// As in an OPA bundle, only these three names are data.
pub fn is_policy_file(name: &str) -> bool {
    name.ends_with(".rego") || matches!(name, "data.json" | "data.yaml" | "data.yml")
}

/// `above` is the folders between the root and this entry, or `None` for the root itself.
fn walk(
    sources: &dyn Sources,
    folder: &Path,
    path: &str,
    above: Option<&[String]>,
    files: &mut Vec<PolicyFile>,
) -> Result<(), Unreadable> {
    let full = folder.join(path);
    let name = path.rsplit('/').next().unwrap_or(path);
    let Some(mut names) = sources.list(&full).map_err(|error| Unreadable::io(&full, &error))? else {
        if is_policy_file(name) {
            let mount = above.filter(|_| !name.ends_with(".rego")).unwrap_or_default().to_vec();
            files.push(PolicyFile { path: path.into(), mount, text: read_text(sources, &full)? });
        }
        return Ok(());
    };
    let here: Vec<String> = above.map(|above| above.iter().cloned().chain([name.into()]).collect()).unwrap_or_default();
    if here.len() > MAX_FOLDER_DEPTH {
        let cause = format!("folders nest deeper than the limit of {MAX_FOLDER_DEPTH}");
        return Err(Unreadable { path: full, cause, fix: "look for a symbolic link that loops".into(), line: None });
    }
    names.sort();
    names
        .iter()
        .filter(|name| !name.starts_with('.'))
        .try_for_each(|name| walk(sources, folder, &join(path, name), Some(&here), files))
}
