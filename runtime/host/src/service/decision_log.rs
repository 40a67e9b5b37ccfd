//! The decision log: one JSON line for each decision, in OPA's format.

use std::fs::OpenOptions;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, SyncSender, TrySendError, sync_channel};
use std::time::{Duration, Instant};

use belay_engine::{Doc, Stage, Verdict};
use belay_ir::Name;
use belay_ir::time::Time;
use serde_json::{Value as Json, json};

use super::Log;
use super::settings::{LogSettings, Pointer};
use crate::Error;
use crate::secrets::Secrets;

/// When it is full, decisions wait, so that none goes unlogged while the log's reader is only slow.
const QUEUE: usize = 4096;
/// A reader that takes nothing for this long has stalled, and is not waited for until it takes more.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub(super) struct Decision {
    pub(super) id: u128,
    pub(super) at: Time,
    pub(super) stage: Stage,
    pub(super) input: Doc,
    pub(super) verdict: Verdict,
    pub(super) revision: Name,
    /// For the shadow's: the decision that was enforced, and whether this differs from it.
    pub(super) shadow_of: Option<(u128, bool)>,
}

impl Decision {
    pub(super) fn new(stage: Stage, input: Doc, verdict: Verdict, revision: Name) -> Self {
        Self { id: fastrand::u128(..), at: crate::drive::now(), stage, input, verdict, revision, shadow_of: None }
    }
}

enum Order {
    Write(Decision),
    Reopen,
    Flush(SyncSender<()>),
}

#[derive(Clone)]
pub(super) struct DecisionLog {
    orders: SyncSender<Order>,
    pub(super) is_stdout: bool,
    /// Since the reader stalled.
    lost: Arc<AtomicU64>,
    log: Log,
}

struct Writer {
    path: PathBuf,
    out: BufWriter<Box<dyn Write + Send>>,
    settings: LogSettings,
    secrets: Secrets,
    instance: String,
}

impl DecisionLog {
    /// `-` is stdout.
    pub(super) fn open(path: PathBuf, settings: LogSettings, secrets: Secrets, log: Log) -> Result<Self, Error> {
        let (name, is_stdout) = (path.display().to_string(), path == Path::new("-"));
        let failed = move |error: io::Error| format!("cannot write the decision log {name}: {error}");
        let out = open(&path).map_err(|error| Error::Config(failed(error)))?;
        let (mut writer, (orders, queue)) =
            (Writer { path, out, settings, secrets, instance: uuid(fastrand::u128(..)) }, sync_channel(QUEUE));
        let own = Self { orders, is_stdout, lost: Arc::default(), log: log.clone() };
        let work = move || {
            let mut was_failing = false;
            while let Ok(first) = queue.recv() {
                let error = writer.obey(first, &queue).err();
                if !std::mem::replace(&mut was_failing, error.is_some()) {
                    error.into_iter().for_each(|error| log(true, &failed(error)));
                }
            }
        };
        let thread = std::thread::Builder::new().name("decision log".into()).spawn(work);
        thread.map(|_| own).map_err(|error| Error::Config(format!("cannot start a thread: {error}")))
    }

    fn send(&self, mut order: Order) {
        let started = Instant::now();
        while let Err(TrySendError::Full(back)) = self.orders.try_send(order) {
            if self.lost.load(Ordering::Relaxed) > 0 || started.elapsed() > PATIENCE {
                if self.lost.fetch_add(1, Ordering::Relaxed) == 0 {
                    (self.log)(true, "nothing is reading the decision log, so decisions go unlogged");
                }
                return;
            }
            order = back;
            std::thread::sleep(Duration::from_millis(1));
        }
        if let lost @ 1.. = self.lost.swap(0, Ordering::Relaxed) {
            (self.log)(true, &format!("the decision log is read again, and lacks {lost} decisions"));
        }
    }

    pub(super) fn write(&self, decision: Decision) {
        self.send(Order::Write(decision));
    }

    /// For after the file was rotated.
    pub(super) fn reopen(&self) {
        self.send(Order::Reopen);
    }

    pub(super) fn flush(&self) {
        let (done, heard) = sync_channel(1);
        self.send(Order::Flush(done));
        heard.recv_timeout(Duration::from_secs(5)).ok();
    }
}

fn open(path: &Path) -> io::Result<BufWriter<Box<dyn Write + Send>>> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    Ok(BufWriter::new(if path == Path::new("-") {
        Box::new(io::stdout())
    } else {
        Box::new(options.create(true).append(true).open(path)?)
    }))
}

impl Writer {
    /// This order and those that are already queued.
    fn obey(&mut self, first: Order, queue: &Receiver<Order>) -> io::Result<()> {
        for order in [first].into_iter().chain(queue.try_iter().take(QUEUE)) {
            match order {
                Order::Write(decision) => self.out.write_all(format!("{}\n", self.entry(&decision)).as_bytes())?,
                Order::Reopen => self.out = open(&self.path)?,
                Order::Flush(done) => self.out.flush().map(|()| _ = done.send(()))?,
            }
        }
        self.out.flush()
    }

    fn entry(&self, decision: &Decision) -> Json {
        let (verdict, bundle) = (&decision.verdict, if decision.shadow_of.is_some() { "shadow" } else { "belay" });
        let mut entry = json!({
            "decision_id": uuid(decision.id),
            "labels": { "id": self.instance, "version": env!("CARGO_PKG_VERSION") },
            "bundles": { bundle: { "revision": decision.revision } },
            "path": format!("belay/{}", decision.stage.name()),
            "input": decision.input.to_json(),
            "result": { "verdict": verdict.ruling(), "rules": verdict.rules(), "deny": verdict.deny, "ask": verdict.ask, "warn": verdict.warn },
            "timestamp": decision.at,
        });
        if let Some(run) = entry["input"]["run"]["id"].as_str().filter(|run| run.starts_with("run_")) {
            entry["trace_id"] = crate::telemetry::trace_id(run).into();
        }
        if let Some((real, differs)) = decision.shadow_of {
            entry["shadow"] = json!({ "of": uuid(real), "differs": differs });
        }
        for (field, pointers, new) in
            [("erased", &self.settings.erase, None), ("masked", &self.settings.mask, Some(json!("***")))]
        {
            let mut changed = Vec::new();
            pointers.iter().for_each(|Pointer(steps)| replace(&mut entry, steps, new.as_ref(), "", &mut changed));
            if !changed.is_empty() {
                entry[field] = changed.into();
            }
        }
        self.secrets.values.blank_json(&mut entry);
        entry
    }
}

/// Without a new value it removes a field, and makes an item of a list null.
fn replace(json: &mut Json, steps: &[String], new: Option<&Json>, above: &str, changed: &mut Vec<String>) {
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
            changed.push(path);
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
