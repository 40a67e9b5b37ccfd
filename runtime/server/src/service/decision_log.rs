//! The decision log: one JSON line for each decision, in OPA's format.

use std::fs::OpenOptions;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, SyncSender, TrySendError, sync_channel};
use std::time::{Duration, Instant};

use belay_engine::{Doc, Policies, Stage, Verdict};
use belay_ir::Name;
use belay_ir::time::Time;
use belay_runtime::Error;
use belay_runtime::internal::settings::Pointer;
use belay_runtime::internal::trace_id;
use serde_json::{Value as Json, json};

use crate::reload::Settings;

/// When it is full, decisions wait, so that none goes unlogged while the log's reader is only slow.
const QUEUE: usize = 4096;
/// A reader that takes nothing for this long has stalled, and is not waited for until it takes more.
const STALL_TIMEOUT: Duration = Duration::from_secs(1);
const FLUSH_TIMEOUT: Duration = Duration::from_secs(5);
/// Rules recurse to their nesting limits.
const STACK: usize = 16 << 20;

#[derive(Clone)]
pub(super) struct Decision {
    pub(super) id: u128,
    pub(super) at: Time,
    pub(super) stage: Stage,
    pub(super) input: Doc,
    pub(super) verdict: Verdict,
    pub(super) revision: Name,
    /// These two say what is kept out of the log, as of when the decision was made.
    pub(super) policies: Vec<Policies>,
    pub(super) settings: Arc<Settings>,
    pub(super) shadow_of: Option<ShadowOf>,
}

/// The enforced decision that a shadow's stands beside.
#[derive(Clone, Copy)]
pub(super) struct ShadowOf {
    pub(super) id: u128,
    pub(super) differs: bool,
}

enum Order {
    Write(Box<Decision>),
    Reopen,
    Flush(SyncSender<()>),
}

#[derive(Clone)]
pub(super) struct DecisionLog {
    orders: SyncSender<Order>,
    pub(super) is_stdout: bool,
    /// Since the reader stalled.
    lost: Arc<AtomicU64>,
}

struct Writer {
    path: PathBuf,
    out: BufWriter<Box<dyn Write + Send>>,
    instance: String,
}

pub(super) fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<(), Error> {
    let thread = std::thread::Builder::new().name(name.into()).stack_size(STACK).spawn(work);
    thread.map(drop).map_err(|error| Error::Config(format!("cannot start a thread: {error}")))
}

impl DecisionLog {
    /// `-` is stdout.
    pub(super) fn open(path: PathBuf) -> Result<Self, Error> {
        let is_stdout = path == Path::new("-");
        let out = open(&path).map_err(|error| Error::Config(cannot_write(&path, &error)))?;
        let writer = Writer { path, out, instance: uuid(fastrand::u128(..)) };
        let (orders, queue) = sync_channel(QUEUE);
        spawn("decision log", move || writer.work(&queue))?;
        Ok(Self { orders, is_stdout, lost: Arc::default() })
    }

    fn send(&self, mut order: Order) {
        let started = Instant::now();
        while let Err(TrySendError::Full(back)) = self.orders.try_send(order) {
            if self.lost.load(Ordering::Relaxed) > 0 || started.elapsed() > STALL_TIMEOUT {
                if self.lost.fetch_add(1, Ordering::Relaxed) == 0 {
                    tracing::warn!("nothing is reading the decision log, so decisions go unlogged");
                }
                return;
            }
            order = back;
            std::thread::sleep(Duration::from_millis(1));
        }
        if let lost @ 1.. = self.lost.swap(0, Ordering::Relaxed) {
            tracing::warn!("the decision log is read again, and lacks {lost} decisions");
        }
    }

    pub(super) fn write(&self, decision: Decision) {
        self.send(Order::Write(decision.into()));
    }

    /// For after the file was rotated.
    pub(super) fn reopen(&self) {
        self.send(Order::Reopen);
    }

    pub(super) fn flush(&self) {
        let (done, heard) = sync_channel(1);
        self.send(Order::Flush(done));
        heard.recv_timeout(FLUSH_TIMEOUT).ok();
    }
}

fn cannot_write(path: &Path, error: &io::Error) -> String {
    format!("cannot write the decision log {}: {error}", path.display())
}

fn open(path: &Path) -> io::Result<BufWriter<Box<dyn Write + Send>>> {
    if path == Path::new("-") {
        return Ok(BufWriter::new(Box::new(io::stdout())));
    }
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    Ok(BufWriter::new(Box::new(options.create(true).append(true).open(path)?)))
}

impl Writer {
    fn work(mut self, queue: &Receiver<Order>) {
        let mut was_failing = false;
        while let Ok(first) = queue.recv() {
            let outcome = self.obey(first, queue);
            if let (Err(error), false) = (&outcome, was_failing) {
                tracing::warn!("{}", cannot_write(&self.path, error));
            }
            was_failing = outcome.is_err();
        }
    }

    /// This order and those that are already queued.
    fn obey(&mut self, first: Order, queue: &Receiver<Order>) -> io::Result<()> {
        for order in [first].into_iter().chain(queue.try_iter().take(QUEUE)) {
            match order {
                Order::Write(decision) => self.write(&decision)?,
                Order::Reopen => self.out = open(&self.path)?,
                Order::Flush(done) => {
                    self.out.flush()?;
                    done.send(()).ok();
                }
            }
        }
        self.out.flush()
    }

    fn write(&mut self, decision: &Decision) -> io::Result<()> {
        let mut entry = self.entry(decision);
        for policies in &decision.policies {
            // As in OPA, an entry that cannot be masked is not written.
            if let Err(error) = policies.mask(&mut entry) {
                tracing::warn!("a decision goes unlogged, since `system.log.mask` failed: {error}");
                return Ok(());
            }
        }
        let settings = &decision.settings;
        hide(&mut entry, "erased", &settings.config.decision_log.erase, None);
        hide(&mut entry, "masked", &settings.config.decision_log.mask, Some(&json!("***")));
        settings.secrets.blank_json(&mut entry);
        self.out.write_all(format!("{entry}\n").as_bytes())
    }

    fn entry(&self, decision: &Decision) -> Json {
        let verdict = &decision.verdict;
        let bundle = if decision.shadow_of.is_some() { "shadow" } else { "belay" };
        let mut entry = json!({
            "decision_id": uuid(decision.id),
            "labels": { "id": self.instance, "version": env!("CARGO_PKG_VERSION") },
            "bundles": { bundle: { "revision": decision.revision } },
            "path": format!("belay/{}", decision.stage.name()),
            "input": decision.input.to_json(),
            "result": {
                "verdict": verdict.ruling(),
                "rules": verdict.rules(),
                "deny": verdict.deny,
                "ask": verdict.ask,
                "warn": verdict.warn,
            },
            "timestamp": decision.at,
        });
        if let Some(run) = entry["input"]["run"]["id"].as_str().filter(|run| run.starts_with("run_")) {
            entry["trace_id"] = trace_id(run).into();
        }
        if let Some(ShadowOf { id, differs }) = decision.shadow_of {
            entry["shadow"] = json!({ "of": uuid(id), "differs": differs });
        }
        entry
    }
}

/// Replaces or removes what the pointers name, and adds those paths to the entry's `list`.
fn hide(entry: &mut Json, list: &str, pointers: &[Pointer], new: Option<&Json>) {
    let mut changed = entry.get(list).and_then(Json::as_array).cloned().unwrap_or_default();
    for Pointer(steps) in pointers {
        replace(entry, steps, new, "", &mut changed);
    }
    if !changed.is_empty() {
        entry[list] = changed.into();
    }
}

/// Without a new value it removes a field, and makes an item of a list null.
fn replace(json: &mut Json, steps: &[String], new: Option<&Json>, above: &str, changed: &mut Vec<Json>) {
    let Some((step, rest)) = steps.split_first() else { return };
    let parts: Vec<(String, &mut Json)> = match json {
        Json::Object(fields) => fields.iter_mut().map(|(name, value)| (name.clone(), value)).collect(),
        Json::Array(items) => items.iter_mut().enumerate().map(|(index, item)| (index.to_string(), item)).collect(),
        _ => return,
    };
    for (name, part) in parts.into_iter().filter(|(name, _)| step == "*" || name == step) {
        let path = format!("{above}/{}", name.replace('~', "~0").replace('/', "~1"));
        if rest.is_empty() {
            *part = new.cloned().unwrap_or_default();
            changed.push(path.into());
        } else {
            replace(part, rest, new, &path, changed);
        }
    }
    if let (Json::Object(fields), [], None) = (json, rest, new) {
        fields.retain(|name, _| step != "*" && name != step);
    }
}

/// Version 4.
fn uuid(random: u128) -> String {
    let hex = format!("{:032x}", random & !(0xf << 76 | 3 << 62) | 4 << 76 | 2 << 62);
    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
}
