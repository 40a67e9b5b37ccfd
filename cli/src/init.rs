//! `belay init`: a small agent that checks, passes its tests and runs with no key.

use std::path::Path;

use crate::args::Shared;
use crate::terminal::{self, BOLD, PLAIN, paint};
use crate::{Exit, Failure, Outcome, load, save};

const AGENT: &str = include_str!("../template/demo.agent");
const OTHERS: [(&str, &str); 6] = [
    ("policies/refunds.rego", include_str!("../template/policies/refunds.rego")),
    ("policies/data.json", include_str!("../template/policies/data.json")),
    ("data/orders/A-1.json", include_str!("../template/data/orders/A-1.json")),
    ("data/orders/A-2.json", include_str!("../template/data/orders/A-2.json")),
    ("belay.toml", include_str!("../template/belay.toml")),
    (".gitignore", ".belay/\n"),
];

pub(crate) fn init(folder: &Path, shared: &Shared) -> Outcome {
    let whole = folder.canonicalize().or_else(|_| load::absolute(folder))?;
    let name = crate::import::identifier(&whole.file_name().unwrap_or("demo".as_ref()).to_string_lossy());
    let (file, agent) = (
        format!("{name}.agent"),
        AGENT.replace("agent demo {", &format!("agent {} {{", belay_ir::written::name(&name))),
    );
    // A project's own configuration and list of ignored files stay as they are.
    let is_kept = |path: &str| matches!(path, ".gitignore" | "belay.toml") && folder.join(path).exists();
    let files: Vec<(&str, &str)> =
        [(&*file, &*agent)].into_iter().chain(OTHERS).filter(|(path, _)| !is_kept(path)).collect();
    if let Some((path, _)) = files.iter().find(|(path, _)| folder.join(path).symlink_metadata().is_ok()) {
        return Err(Failure(format!(
            "{} exists, so nothing was written; name a new folder",
            folder.join(path).display()
        )));
    }
    files.iter().try_for_each(|(path, text)| save::replace(&folder.join(path), text.as_bytes()))?;
    terminal::out(&files.iter().map(|(path, _)| paint(PLAIN, folder.join(path).display()) + "\n").collect::<String>())?;
    if !shared.quiet {
        let enter = if folder == Path::new(".") {
            String::new()
        } else {
            format!("  cd {}\n", crate::story::summary::shell_word(&folder.to_string_lossy()))
        };
        terminal::log(&format!(
            "\n{}\n{}  belay check\n  belay test\n  belay run {file}\n",
            paint(BOLD, "Next:"),
            paint(PLAIN, enter)
        ));
    }
    Ok(Exit::Success)
}
