//! Spans, for traces and a server's metrics. They come from a run's events, so any process that goes on with a run
//! goes on with its trace.

mod otlp;
mod plain;
mod spans;

use belay_engine::ActionCall;
use belay_engine::log::Record;
pub use otlp::{flush, forward, start};
pub(crate) use spans::Spans;
pub use spans::{Span, Work};

use crate::Runtime;
use crate::drive::Driver;

/// That of a run which has joined no caller's trace. It follows from the run's id.
pub fn trace_id(run: &str) -> String {
    belay_ir::digest(run)[..32].into()
}

/// A caller's `traceparent`, if it is well formed and traces are sent.
pub fn trace_to_join(header: &str) -> Option<String> {
    let (trace, span) = spans::parent_in(header).filter(|_| otlp::is_on())?;
    Some(format!("00-{trace:032x}-{span:016x}-01"))
}

/// The W3C header that makes the callee's spans children of this call's.
pub(crate) fn traceparent(call: &ActionCall, trace: u128) -> Option<String> {
    let (path, id, attempt) = call.ticket().parts();
    otlp::is_on()
        .then(|| format!("00-{trace:032x}-{:016x}-01", spans::call_span(&call.caller().run, path, id, attempt)))
}

impl Runtime {
    pub(crate) fn trace(&self, driver: &mut Driver, records: &[Record]) {
        if self.supervisor.is_none() && !otlp::is_on() {
            return;
        }
        for span in records.iter().filter_map(|record| driver.spans.take(record)) {
            if let Some(supervisor) = &self.supervisor {
                supervisor.span_ended(&span);
            }
            otlp::send(&span, self);
        }
    }
}
