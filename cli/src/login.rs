//! `belay login`: signs in to a server in a browser, so that runs can call it.

use std::io::IsTerminal;
use std::process::{Command, Stdio};
use std::time::Duration;

use belay_runtime::Config;
use belay_runtime::internal::actions_of;
use serde_json::json;

use crate::args::{Format, Shared};
use crate::terminal::{self, PLAIN};
use crate::{Exit, Failure, Outcome, until_stopped};

/// How long a person has to consent.
const TIMEOUT: Duration = Duration::from_secs(600);

#[derive(clap::Args)]
pub(crate) struct Login {
    /// A server of belay.toml
    server: String,
    /// Delete the server's tokens from this machine instead
    #[arg(long)]
    forget: bool,
}

pub(crate) fn login(Login { server, forget }: &Login, shared: &Shared) -> Outcome {
    let config = match &shared.config {
        Some(file) => Config::load(file)?,
        None => Config::nearest(".")?,
    };
    let work = async { if *forget { log_out(&config, server).await } else { log_in(&config, server).await } };
    let Some(summary) = until_stopped(true, work)?.transpose()? else { return Ok(Exit::Stopped) };
    if shared.format == Format::Json {
        terminal::out_json(&json!({ "server": server, "logged_in": !forget }))?;
    } else {
        terminal::out(&format!("{}\n", terminal::paint(PLAIN, summary)))?;
    }
    Ok(Exit::Success)
}

async fn log_in(config: &Config, server: &str) -> Outcome<String> {
    let failed = |problem: &dyn std::fmt::Display| Failure(format!("cannot log in to `{server}`: {problem}"));
    let login = actions_of(config).begin_login(server).await.map_err(|error| failed(&error))?;
    terminal::log(&format!("Open this page to log in:\n\n  {}\n\n", login.address()));
    if std::io::stderr().is_terminal() {
        open_browser(login.address());
    }
    let finished = tokio::time::timeout(TIMEOUT, login.finish()).await;
    let finished = finished.map_err(|_| failed(&"no browser came back within ten minutes; try again"))?;
    let file = finished.map_err(|error| failed(&error))?;
    Ok(format!("Logged in to `{server}`. Its tokens are in {}.", file.display()))
}

async fn log_out(config: &Config, server: &str) -> Outcome<String> {
    match actions_of(config).forget_login(server).await {
        Ok(true) => Ok(format!("Deleted the tokens of `{server}`.")),
        Ok(false) => Ok(format!("Nobody was logged in to `{server}`.")),
        Err(error) => Err(Failure(format!("cannot forget the login to `{server}`: {error}"))),
    }
}

/// The address is on the screen too, so a failure needs no word.
fn open_browser(address: &str) {
    let (program, options): (_, &[&str]) = match std::env::consts::OS {
        "macos" => ("open", &[]),
        "windows" => ("rundll32", &["url.dll,FileProtocolHandler"]),
        _ => ("xdg-open", &[]),
    };
    let mut command = Command::new(program);
    command.args(options).arg(address);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok();
}
