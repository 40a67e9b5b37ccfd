//! Stored runs: opening their store, going on with one, replaying, exporting and pruning them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use belay_compiler::internal::Workspace;
use belay_compiler::{Diagnostic, Severity};
use belay_engine::log::Record;
use belay_ir::sources::{Sources, is_agent_file, read_text};
use belay_runtime::Disk;
use belay_runtime::internal::{Filter, PolicySource, Stored, now};
use serde::Serialize;
use serde_json::Value as Json;

use crate::project::{config_for, lint_levels};
use crate::{Config, Duration, Error, Program, Report, RunError, Runtime, Status, Store};

/// The version of an exported run.
const EXPORT_VERSION: u32 = 1;

/// Opens a SQLite file, which is made if need be, or connects to a `postgres://` URL.
pub fn open_store(address: impl AsRef<Path>) -> Result<Store, Error> {
    let address = address.as_ref();
    Ok(match sqlite_path(address)? {
        Some(path) => Store::open(path)?,
        None => Store::connect(&address.to_string_lossy())?,
    })
}

/// As [`open_store`], but fails with [`Error::NoStore`] rather than leave an empty store behind.
pub fn open_existing_store(address: impl AsRef<Path>) -> Result<Store, Error> {
    let address = address.as_ref();
    match sqlite_path(address)? {
        Some(path) if !path.exists() => Err(Error::NoStore { path: address.into() }),
        _ => open_store(address),
    }
}

/// `None` for PostgreSQL.
fn sqlite_path(address: &Path) -> Result<Option<&Path>, Error> {
    match address.to_str().unwrap_or_default().split_once("://") {
        Some(("sqlite", path)) => Ok(Some(Path::new(path))),
        Some(("postgres" | "postgresql", _)) => Ok(None),
        Some((scheme, _)) => Err(Error::UnknownStore { scheme: scheme.into() }),
        None => Ok(Some(address)),
    }
}

/// A runtime to resume a stored run with. It has the configuration that the run started with, unless one is named.
///
/// Here and below, `run` is an id, the start of one, or `last`.
pub fn runtime_for(store: Store, run: &str, config_file: Option<&Path>) -> Result<Runtime, Error> {
    let config = config_for(&store.load(run)?.origin, config_file)?;
    Ok(runtime(config, store))
}

pub(crate) fn runtime(config: Config, store: Store) -> Runtime {
    Runtime::new(config, store).with_resume_check(check_policies)
}

/// Policies are read again when a run resumes, so they must pass `check` again.
fn check_policies(stored: &Stored) -> Result<(), RunError> {
    if stored.origin.policies != PolicySource::Folder || !have_policies_changed(stored) {
        return Ok(());
    }
    let mut workspace = Workspace::new(&Disk, []);
    for file in sources_of(stored) {
        let levels = lint_levels(&file, stored.origin.config.as_deref()).unwrap_or_default();
        let compiled = workspace.compile(&file, &levels);
        if compiled.program.is_some() {
            continue;
        }
        let errors: Vec<String> =
            compiled.diagnostics.iter().filter(|each| is_policy_error(each)).map(Diagnostic::to_string).collect();
        if !errors.is_empty() {
            let errors = errors.join("\n");
            return Err(RunError::Definition(format!("the policies cannot be loaded, so nothing may run:\n{errors}")));
        }
    }
    Ok(())
}

fn have_policies_changed(stored: &Stored) -> bool {
    stored.catalog.program().agents.iter().any(|agent| {
        let mut today = belay_ir::PolicySet { roots: agent.policy.roots.clone(), ..Default::default() };
        for root in &agent.policy.roots {
            today.add(belay_engine::collect_policies(&Disk, &stored.origin.folder, root).unwrap_or_default());
        }
        today != agent.policy
    })
}

/// The files in the run's folder that declare its agent today.
fn sources_of(stored: &Stored) -> Vec<PathBuf> {
    let folder = &stored.origin.folder;
    let mut files = Vec::new();
    for name in Disk.list(folder).ok().flatten().unwrap_or_default() {
        let file = folder.join(name);
        if !is_agent_file(&file) {
            continue;
        }
        let (syntax, _) = belay_dsl::parse(&read_text(&Disk, &file).unwrap_or_default());
        if syntax.agents.iter().any(|agent| *agent.name.text == *stored.catalog.agent().name) {
            files.push(file);
        }
    }
    files
}

fn is_policy_error(diagnostic: &Diagnostic) -> bool {
    diagnostic.severity() == Severity::Error && !is_agent_file(Path::new(diagnostic.file()))
}

/// A run's state, derived again from its log.
#[derive(Debug)]
#[non_exhaustive]
pub struct Replay {
    pub report: Report,
    pub events: usize,
    /// Where it differs from what the run reported. `None` if the run has not stopped, and so has reported nothing.
    pub differences: Option<Vec<Difference>>,
}

/// A field of a report.
#[derive(Debug)]
#[non_exhaustive]
pub struct Difference {
    pub field: String,
    pub reported: Json,
    pub replayed: Json,
}

/// Replays a run. It touches no model, tool or policy.
pub fn replay(store: &Store, run: &str) -> Result<Replay, Error> {
    let stored = store.load(run)?;
    let report = stored.fold()?.report();
    // Through text, as the saved one went, so that a long number is read alike in both.
    let replayed = serde_json::to_string(&report).and_then(|text| serde_json::from_str(&text)).unwrap_or_default();
    let differences = stored.report.as_ref().map(|reported| differences(reported, &replayed));
    Ok(Replay { report, events: stored.records.len(), differences })
}

/// Only what was saved is compared, since a later release may report more.
fn differences(reported: &Json, replayed: &Json) -> Vec<Difference> {
    let mut differences = Vec::new();
    for (field, reported) in reported.as_object().into_iter().flatten() {
        if replayed[field] != *reported {
            let replayed = replayed[field].clone();
            differences.push(Difference { field: field.clone(), reported: reported.clone(), replayed });
        }
    }
    differences
}

/// A run in a list.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Listed {
    #[serde(flatten)]
    pub report: Report,
    /// It is running, and no process is driving it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub stalled: bool,
}

/// The latest runs, the newest first.
pub fn list(store: &Store, most: usize) -> Result<Vec<Listed>, Error> {
    let mut runs = Vec::new();
    for head in store.list(&Filter::default(), most)? {
        runs.push(Listed { report: store.report_of(&head)?, stalled: store.is_stalled(&head)? });
    }
    Ok(runs)
}

/// The id of every run, the newest first.
pub fn ids(store: &Store) -> impl Iterator<Item = Result<String, Error>> {
    store.each(Filter::default()).map(|head| Ok(head?.id))
}

/// A run whole, with its IR, its events and its attachments, as one line of JSON.
pub fn export(store: &Store, run: &str) -> Result<String, Error> {
    #[derive(Serialize)]
    struct Exported<'a> {
        belay_run: u32,
        run: &'a str,
        report: Report,
        program: &'a Program,
        events: &'a [Record],
        /// The content of each in Base64, by the id that the events give it.
        #[serde(skip_serializing_if = "BTreeMap::is_empty")]
        attachments: BTreeMap<String, String>,
    }
    let stored = store.load(run)?;
    let mut attachments = BTreeMap::new();
    for id in store.attachments_of(&stored.id)? {
        if let Some(content) = store.attachment(&stored.id, &id)? {
            attachments.insert(id, STANDARD.encode(content));
        }
    }
    let exported = Exported {
        belay_run: EXPORT_VERSION,
        run: &stored.id,
        report: stored.fold()?.report(),
        program: stored.catalog.program(),
        events: &stored.records,
        attachments,
    };
    serde_json::to_string(&exported).map_err(|_| Error::Bug("a run cannot be written as JSON"))
}

/// Which finished and failed runs to remove.
#[derive(Clone, Debug)]
pub struct Prune {
    /// Only those whose last event is at least this old.
    pub older_than: Duration,
    pub interrupted_too: bool,
    /// Only list them.
    pub dry_run: bool,
}

/// Removes runs for good, with whatever only they needed, and gives their ids.
pub fn prune(store: &Store, prune: &Prune) -> Result<Vec<String>, Error> {
    let now = now();
    let mut statuses = vec![Status::Finished, Status::Failed];
    if prune.interrupted_too {
        statuses.push(Status::Interrupted);
    }
    let mut old = Vec::new();
    for status in statuses {
        for head in store.each(Filter { status: Some(status), ..Filter::default() }) {
            let head = head?;
            if now.since(head.updated) >= prune.older_than {
                old.push(head);
            }
        }
    }
    if !prune.dry_run {
        store.remove(&old)?;
    }
    Ok(old.into_iter().map(|head| head.id).collect())
}
