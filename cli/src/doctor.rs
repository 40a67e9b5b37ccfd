//! `belay doctor`.

use std::path::{Path, PathBuf};

use belay::Config;
use belay::doctor::{Checkup, check_up};
use belay_runtime::internal::config_path;
use serde_json::json;

use crate::args::{Format, Shared};
use crate::terminal::{self, BAD, BOLD, GOOD, WARY, paint, row};
use crate::{Exit, Failure, Outcome, until_stopped};

#[derive(clap::Args)]
pub(crate) struct Doctor {
    /// A folder or an agent, in or above which belay.toml is found
    #[arg(default_value = ".")]
    path: PathBuf,
}

pub(crate) fn doctor(Doctor { path }: &Doctor, shared: &Shared) -> Outcome {
    if !path.exists() {
        return Err(Failure(format!("{} does not exist; name a folder or an agent", path.display())));
    }
    let config = match &shared.config {
        Some(file) => Config::load(file)?,
        None => Config::nearest(path)?,
    };
    let Some(file) = config_path(&config) else {
        let problem =
            format!("there is no belay.toml in or above {}; write one, or name it with --config", path.display());
        return Err(Failure(problem));
    };
    let Some(checkups) = until_stopped(true, check_up(&config, file.parent().unwrap_or(path)))? else {
        return Ok(Exit::Stopped);
    };
    let all_work = checkups.iter().all(|checkup| checkup.works);
    match shared.format {
        Format::Json => terminal::out_json(&json!({ "works": all_work, "checkups": checkups }))?,
        _ => terminal::out(&render(&checkups, &file))?,
    }
    Ok(Exit::unless(!all_work))
}

fn render(checkups: &[Checkup], file: &Path) -> String {
    if checkups.is_empty() {
        return paint(
            WARY,
            format_args!("{} names no model and no server, so there is nothing to try", file.display()),
        ) + "\n";
    }
    let mut text = String::new();
    for checkup in checkups {
        text += &paint(BOLD, &checkup.name);
        text.push('\n');
        text += &match checkup.works {
            true => row(GOOD, "works", &checkup.finding),
            false => row(BAD, "fails", &checkup.finding),
        };
        for advice in &checkup.advice {
            text += &row(WARY, "mend", advice);
        }
    }
    text
}
