//! `belay fmt`.

use std::io::Read;
use std::path::Path;

use belay_ir::sources::{Sources, Unreadable, is_agent_file};
use belay_ir::text;
use belay_runtime::Disk;

use crate::args::{Fmt, Format, Shared};
use crate::terminal::{self, PLAIN, count, paint};
use crate::{Exit, Failure, Outcome, check, save};

pub(crate) fn fmt(fmt: &Fmt, shared: &Shared) -> Outcome {
    if fmt.paths == [Path::new("-")] {
        return pipe(fmt.check);
    }
    let files = check::agent_files(&fmt.paths)?;
    let (mut changed, mut broken) = (Vec::new(), Vec::new());
    for file in &files {
        if !is_agent_file(file) {
            return Err(Failure(format!("{} is not an .agent file; Rego has `opa fmt`", file.display())));
        }
        let saved = Disk.read(file).map_err(|error| Unreadable::io(file, &error))?;
        match formatted(&file.display().to_string(), &saved) {
            None => broken.push(file),
            Some(new) if new == saved => {}
            Some(new) => {
                changed.push(file);
                if !fmt.check {
                    save::replace(file, &new)?;
                }
            }
        }
    }
    terminal::out(&match shared.format {
        Format::Json => terminal::json(&serde_json::json!({ "changed": changed, "broken": broken }))?,
        _ => changed.iter().map(|file| paint(PLAIN, file.display()) + "\n").collect(),
    })?;
    if !shared.quiet && shared.format == Format::Human {
        let left = if broken.is_empty() {
            String::new()
        } else {
            format!("; {} did not parse and stayed as they were", count(broken.len(), "file"))
        };
        terminal::log(&format!(
            "{} {} of {}{left}\n",
            if fmt.check { "Would change" } else { "Changed" },
            changed.len(),
            count(files.len(), "file")
        ));
    }
    Ok(if !broken.is_empty() || (fmt.check && !changed.is_empty()) { Exit::Short } else { Exit::Success })
}

fn pipe(only_checks: bool) -> Outcome {
    let mut given = Vec::new();
    std::io::stdin().take(4 * belay_dsl::MAX_SOURCE as u64).read_to_end(&mut given)?;
    match formatted("<stdin>", &given) {
        Some(new) if !only_checks => std::io::Write::write_all(&mut std::io::stdout(), &new)?,
        Some(new) if new == given => {}
        _ => return Ok(Exit::Short),
    }
    Ok(Exit::Success)
}

/// In the same encoding and with the same line ending. If it does not parse, says why.
fn formatted(name: &str, saved: &[u8]) -> Option<Vec<u8>> {
    let source = text::decode(saved)
        .inspect_err(|error| terminal::error(&format!("{name}: {error}; {}", text::NotText::FIX)))
        .ok()?;
    let new = belay_compiler::internal::format(name, &source)
        .inspect_err(|errors| errors.iter().for_each(|error| terminal::log(&(error.render(true) + "\n"))))
        .ok()?;
    text::encode_like(saved, &new).ok()
}
