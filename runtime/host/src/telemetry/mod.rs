//! Traces and metrics. Both come from a run's events, so any process that goes on with a run goes on with its trace.

mod metrics;
mod otlp;
mod spans;

use belay_engine::ActionCall;
pub use metrics::Metrics;
pub use otlp::{flush, start};
pub(crate) use spans::Spans;

use crate::Runtime;
use crate::drive::Driver;

/// It follows from the run's id.
pub fn trace_id(run: &str) -> String {
    belay_ir::digest(run)[..32].into()
}

/// The W3C header that makes the callee's spans children of this call's.
pub(crate) fn traceparent(call: &ActionCall) -> Option<String> {
    let ((path, id, attempt), run) = (call.ticket().parts(), &call.caller().run);
    otlp::is_on().then(|| format!("00-{}-{:016x}-01", trace_id(run), spans::call_span(run, path, id, attempt)))
}

impl Runtime {
    pub(crate) fn trace(&self, driver: &mut Driver, records: &[belay_engine::log::Record]) {
        if self.serving.is_none() && !otlp::is_on() {
            return;
        }
        for span in records.iter().flat_map(|record| driver.spans.take(record)) {
            self.serving.iter().for_each(|serving| serving.note(&span));
            otlp::send(&span, self);
        }
    }
}

impl crate::service::Serving {
    fn note(&self, span: &spans::Span) {
        self.metrics.add(span);
        if let (Some(log), spans::Work::Agent { is_main: true }) = (&self.run_log, &span.work) {
            log(false, &format!("{} of {} is {}", span.run, span.agent, span.outcome));
        }
    }
}
