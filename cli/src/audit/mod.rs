//! `belay audit`: gates recorded conversations, one at a time as they are read.

mod messages;
mod split;
mod stored;
mod tally;
mod utf16;

use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};

use belay_engine::{Judged, Recorded, Start};
use belay_ir::sources::Unreadable;
use belay_ir::time::Time;
use belay_runtime::Agent;
use belay_runtime::internal::{Origin, PolicySource};
use indicatif::{ProgressBar, ProgressStyle};
use messages::{Call, Conversations};
use tally::Tally;

use crate::args::{Audit, Format, Shared};
use crate::{Exit, Failure, Outcome, load, terminal};

pub(crate) fn audit(audit: &Audit, shared: &Shared) -> Outcome {
    let (program, origin) = load::program(&audit.subject.file, shared)?;
    let under = |paths: &[PathBuf]| {
        let policies = if paths.is_empty() { PolicySource::Compiled } else { PolicySource::Instead(paths.into()) };
        Agent::load(
            program.clone(),
            audit.subject.agent.as_deref(),
            Origin { policies, folder: PathBuf::new(), ..origin.clone() },
        )
    };
    let (agent, other) =
        (under(&audit.policy)?, (!audit.against.is_empty()).then(|| under(&audit.against)).transpose()?);
    let mut tally = Tally::new(shared.format, audit);
    match &audit.log {
        Some(path) => audit_log(path, audit, (&agent, other.as_ref()), &mut tally, shared)?,
        None => stored::audit(&agent, other.as_ref(), &mut tally, shared)?,
    }
    tally.warnings().for_each(|warning| terminal::warn(&warning));
    audit.html.iter().try_for_each(|file| crate::save::page(file, &tally.page(&agent.parts().0.agent().name)))?;
    match shared.format {
        Format::Human if audit.html.is_none() => terminal::out(&tally.table())?,
        _ if shared.quiet => {}
        _ => terminal::log(&tally.table()),
    }
    // What could not be read was not audited, so it is never a pass.
    Ok(if tally.unreadable > 0 {
        Exit::CouldNotStart
    } else if tally.has_findings() {
        Exit::Short
    } else {
        Exit::Success
    })
}

fn audit_log(
    path: &Path,
    audit: &Audit,
    (agent, other): (&Agent, Option<&Agent>),
    tally: &mut Tally,
    shared: &Shared,
) -> Outcome<()> {
    let (mut start, now) =
        (audit.subject.request().into_start(), audit.now.unwrap_or_else(belay_runtime::internal::now));
    let (log, progress) = open(path, shared)?;
    for conversation in Conversations::new(log) {
        let lines = match conversation {
            Ok(conversation) => {
                start.run.clone_from(&conversation.id);
                let judge = |agent| judge(agent, &start, now, &conversation.calls);
                tally.add(&conversation, &judge(agent)?, other.map(judge).transpose()?.as_deref())?
            }
            Err(broken) => {
                tally.unreadable += 1;
                progress.suspend(|| terminal::error(&format!("{}:{broken}", path.display())));
                continue;
            }
        };
        match std::io::stdout().is_terminal() && !lines.is_empty() {
            true => progress.suspend(|| terminal::out(&lines))?,
            false => terminal::out(&lines)?,
        }
    }
    progress.finish_and_clear();
    if tally.conversations == 0 && tally.unreadable == 0 {
        return Err(Failure(format!("{} holds no conversation; check the path", path.display())));
    }
    Ok(())
}

fn open(path: &Path, shared: &Shared) -> Outcome<(Box<dyn Read>, ProgressBar)> {
    let unreadable = |error| Unreadable::io(path, &error);
    if path == Path::new("-") {
        return Ok((utf16::as_utf8(std::io::stdin()).map_err(unreadable)?, ProgressBar::hidden()));
    }
    let file = std::fs::File::open(path).map_err(unreadable)?;
    let progress =
        if shared.quiet { ProgressBar::hidden() } else { ProgressBar::new(file.metadata().map_err(unreadable)?.len()) };
    progress.set_style(ProgressStyle::with_template("Auditing {wide_bar} {bytes}/{total_bytes}")?);
    Ok((utf16::as_utf8(progress.wrap_read(file)).map_err(unreadable)?, progress))
}

fn judge(agent: &Agent, start: &Start, now: Time, calls: &[Call]) -> Outcome<Vec<Judged>> {
    let (catalog, policies) = agent.parts();
    let policies = policies.ok_or_else(|| Failure("the agent's policies were not loaded".into()))?;
    let mut audit = belay_engine::Audit::new(catalog.clone(), policies, start, now)?;
    let judged = |call: &Call| {
        let result = call.result.as_ref().map(|result| (result.text.as_str(), result.is_error));
        audit.call(&Recorded { action: &call.action, arguments: call.arguments.clone(), result })
    };
    Ok(calls.iter().map(judged).collect())
}
