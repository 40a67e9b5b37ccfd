//! `belay import`.

use std::path::Path;

use belay::import::{ImportOptions, Tools, Via};
use belay_runtime::internal::Origin;

use crate::args::{Carrier, Import, Shared};
use crate::terminal::{self, count};
use crate::{Exit, Failure, Outcome, load, until_stopped};

pub(crate) fn import(flags: Import, shared: &Shared) -> Outcome {
    let tools = if flags.command.is_empty() && Path::new(&flags.source).is_file() && !flags.source.ends_with(".py") {
        Tools::read(&flags.source)?
    } else {
        let Some(tools) = until_stopped(false, ask_server(&flags, shared))? else { return Ok(Exit::Stopped) };
        tools?
    };
    let via = flags.via.map(|via| match via {
        Carrier::Mcp => Via::Mcp,
        Carrier::Http => Via::Http,
        Carrier::Host => Via::Host,
    });
    let imported = tools.import(&ImportOptions { server: flags.server, via, only: flags.only })?;
    if let Some(path) = flags.output.as_ref().filter(|path| path.exists() && !flags.force) {
        return Err(Failure(format!("{} exists, and may hold your edits; add --force to replace it", path.display())));
    }
    terminal::save(flags.output.as_deref(), &imported.source)?;
    if !shared.quiet {
        let mut said = format!("Imported {}", count(imported.actions, "action"));
        if imported.left_out > 0 {
            said += &format!("; {} left out, each with a comment that says why", imported.left_out);
        }
        terminal::log(&(said + "\n"));
    }
    Ok(Exit::Success)
}

async fn ask_server(Import { source, command, output, .. }: &Import, shared: &Shared) -> Outcome<Tools> {
    if !command.is_empty() {
        return Ok(Tools::of_command(source, command).await?);
    }
    if source.starts_with("http://") || source.starts_with("https://") {
        return Ok(Tools::of_url(source).await?);
    }
    if source.ends_with(".py") && Path::new(source).is_file() {
        let folder = belay::internal::folder_of(output.as_deref().unwrap_or(source.as_ref()))?;
        return Ok(Tools::of_python(source.as_ref(), &folder).await?);
    }
    let config = load::config(shared, &Origin { folder: ".".into(), ..Origin::default() })?;
    Ok(Tools::of_server(config, source).await?)
}
