//! What the runtime and the server log, as plain lines or as JSON.

use belay_server::log::{self, Level, Line};

use crate::args::{Format, Shared};
use crate::terminal::{self, PLAIN, paint};

pub(crate) fn to_stderr(shared: &Shared) {
    let is_json = shared.format == Format::Json;
    let print = move |line: &Line| {
        if is_json {
            terminal::log(&terminal::json(&line.to_json()).unwrap_or_default());
        } else if line.is_problem {
            terminal::warn(&line.message);
        } else {
            terminal::log(&(paint(PLAIN, &line.message) + "\n"));
        }
    };
    log::install(if shared.quiet { Level::WARN } else { Level::INFO }, print);
}
