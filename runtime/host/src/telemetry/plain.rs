//! A span as plain JSON, for a tracer in another language.

use std::time::SystemTime;

use opentelemetry::trace::{SpanKind, Status};
use opentelemetry::{KeyValue, Value};
use opentelemetry_sdk::trace::SpanData;
use serde_json::{Value as Json, json};

pub(super) fn span(span: &SpanData) -> Json {
    let events = span.events.iter();
    let events = events
        .map(|each| json!({ "name": each.name, "at": nanos(each.timestamp), "attributes": fields(&each.attributes) }));
    json!({
        "name": span.name,
        "trace": span.span_context.trace_id().to_string(),
        "id": span.span_context.span_id().to_string(),
        "parent": span.parent_span_id.to_string(),
        "is_client": span.span_kind == SpanKind::Client,
        "has_failed": span.status != Status::Unset,
        "start": nanos(span.start_time),
        "end": nanos(span.end_time),
        "attributes": fields(&span.attributes),
        "events": Vec::from_iter(events),
    })
}

fn nanos(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_nanos().try_into().unwrap_or(u64::MAX)
}

fn fields(attributes: &[KeyValue]) -> Json {
    let plain = |value: &Value| if let Value::I64(count) = value { json!(count) } else { json!(value.as_str()) };
    attributes.iter().map(|each| (each.key.as_str(), plain(&each.value))).collect()
}
