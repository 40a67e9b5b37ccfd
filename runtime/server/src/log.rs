//! Prints what Belay's crates log through `tracing`, as plain lines or as JSON.

use std::fmt;

use belay_runtime::internal::{now, trace_id};
use serde_json::{Value as Json, json};
pub use tracing::Level;
use tracing::field::{Field, Visit};
use tracing::level_filters::LevelFilter;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

/// One thing for the operator to know.
#[derive(Default)]
pub struct Line {
    pub is_problem: bool,
    pub message: String,
    /// The run that it is about.
    run: Option<String>,
}

impl Line {
    pub fn to_json(&self) -> Json {
        let level = if self.is_problem { "warn" } else { "info" };
        let mut line = json!({ "time": now(), "level": level, "message": self.message });
        if let Some(run) = &self.run {
            line["run"] = run.as_str().into();
            line["trace_id"] = trace_id(run).into();
        }
        line
    }
}

impl Visit for Line {
    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        match field.name() {
            "message" => self.message = format!("{value:?}"),
            "run" => self.run = Some(format!("{value:?}")),
            _ => {}
        }
    }
}

struct Printer<F> {
    level: Level,
    print: F,
}

/// Has `print` write each line up to this level. Only the first call in a process has an effect.
pub fn install(level: Level, print: impl Fn(&Line) + Send + Sync + 'static) {
    tracing::subscriber::set_global_default(Printer { level, print }).ok();
}

impl<F: Fn(&Line) + Send + Sync + 'static> Subscriber for Printer<F> {
    /// Other crates log requests and replies, which may hold secrets and users' data.
    fn enabled(&self, about: &Metadata) -> bool {
        about.is_event() && *about.level() <= self.level && about.target().starts_with("belay")
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(self.level.into())
    }

    fn event(&self, event: &Event) {
        let mut line = Line { is_problem: *event.metadata().level() <= Level::WARN, ..Line::default() };
        event.record(&mut line);
        (self.print)(&line);
    }

    // No span is enabled.
    fn new_span(&self, _: &Attributes) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn enter(&self, _: &Id) {}

    fn exit(&self, _: &Id) {}
}
