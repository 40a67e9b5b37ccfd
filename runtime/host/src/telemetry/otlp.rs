//! Sends spans over OTLP/HTTP, in the GenAI conventions. The standard `OTEL_` variables set it up.

use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use belay_ir::time::Time;
use belay_ir::{Purpose, Value, text};
use opentelemetry::trace::{Event, SpanContext, SpanId, SpanKind, Status, TraceFlags, TraceId};
use opentelemetry::{InstrumentationScope, KeyValue};
use opentelemetry_otlp::{ExporterBuildError, Protocol, RetryPolicy, SpanExporter, WithExportConfig, WithHttpConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::trace::{BatchSpanProcessor, SpanData, SpanEvents, SpanProcessor};
use serde_json::json;

use super::spans::{Span, Work};
use crate::Runtime;

/// For the last spans, when the process ends.
const FLUSH_TIMEOUT: Duration = Duration::from_millis(500);
const MOST_CONTENT: usize = 16_000;

/// With whether spans carry content.
static EXPORT: OnceLock<(Outlet, bool)> = OnceLock::new();

enum Outlet {
    /// It has a thread and a bounded queue, and drops what does not fit. So no run waits for a collector.
    Collector(BatchSpanProcessor),
    Host(Box<dyn Fn(serde_json::Value) + Send + Sync>),
}

fn setting(name: &str) -> Option<String> {
    std::env::var(format!("OTEL_{name}"))
        .ok()
        .map(|value| value.trim().to_lowercase())
        .filter(|value| !value.is_empty())
}

#[derive(Debug, thiserror::Error)]
pub enum TraceError {
    #[error("OTEL_EXPORTER_OTLP_PROTOCOL is `{0}`; set it to http/protobuf or http/json")]
    Protocol(String),
    #[error(transparent)]
    Exporter(#[from] ExporterBuildError),
}

/// Does nothing unless an endpoint is set.
pub fn start() -> Result<(), TraceError> {
    let either =
        |name: &str| setting(&format!("EXPORTER_OTLP_TRACES_{name}")).or(setting(&format!("EXPORTER_OTLP_{name}")));
    let is = |name: &str, value: &str| setting(name).as_deref() == Some(value);
    if either("ENDPOINT").is_none() || is("SDK_DISABLED", "true") || is("TRACES_EXPORTER", "none") {
        return Ok(());
    }
    let protocol = match either("PROTOCOL").as_deref() {
        None | Some("http/protobuf") => Protocol::HttpBinary,
        Some("http/json") => Protocol::HttpJson,
        Some(other) => return Err(TraceError::Protocol(other.into())),
    };
    belay_net::crypto();
    let exporter =
        SpanExporter::builder().with_http().with_protocol(protocol).with_retry_policy(RetryPolicy::disabled()).build();
    let mut processor = BatchSpanProcessor::builder(exporter?).build();
    let resource = Resource::builder();
    let is_named = setting("SERVICE_NAME").is_some()
        || setting("RESOURCE_ATTRIBUTES").is_some_and(|all| all.contains("service.name="));
    processor.set_resource(&if is_named { resource } else { resource.with_service_name("belay") }.build());
    open(Outlet::Collector(processor));
    Ok(())
}

/// Hands every span to the embedding program's own tracer instead.
pub fn forward(tracer: impl Fn(serde_json::Value) + Send + Sync + 'static) {
    open(Outlet::Host(Box::new(tracer)));
}

/// Only the first in a process has an effect.
fn open(outlet: Outlet) {
    EXPORT.set((outlet, setting("INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT").as_deref() == Some("true"))).ok();
}

pub fn flush() {
    if let Some((Outlet::Collector(processor), _)) = EXPORT.get() {
        processor.shutdown_with_timeout(FLUSH_TIMEOUT).ok();
    }
}

pub(super) fn is_on() -> bool {
    EXPORT.get().is_some()
}

fn clock(time: Time) -> SystemTime {
    SystemTime::UNIX_EPOCH + time.since(Time(0)).to_std()
}

pub(super) fn send(span: &Span, runtime: &Runtime) {
    let Some((outlet, with_content)) = EXPORT.get() else { return };
    let text = |key: &'static str, value: &str| KeyValue::new(key, value.to_owned());
    let mut attributes = vec![
        text("gen_ai.agent.name", &span.agent),
        text("gen_ai.conversation.id", &span.run),
        text("belay.outcome", span.outcome),
    ];
    let (operation, subject, span_kind) = match &span.work {
        Work::Agent { .. } => ("invoke_agent", &*span.agent, SpanKind::Internal),
        Work::Action { name, call } => {
            attributes.extend([text("gen_ai.tool.name", name), text("gen_ai.tool.call.id", &call.to_string())]);
            ("execute_tool", &**name, SpanKind::Internal)
        }
        Work::Model { profile, purpose, input, output, .. } => {
            let configured = runtime.config.models.get(&**profile);
            let model = configured.map_or(&**profile, |profile| profile.model());
            attributes.extend([
                text("gen_ai.request.model", model),
                text("belay.profile", profile),
                text("belay.purpose", purpose.name()),
            ]);
            attributes.extend(configured.map(|profile| text("gen_ai.provider.name", profile.provider())));
            let counts = [("gen_ai.usage.input_tokens", input), ("gen_ai.usage.output_tokens", output)];
            attributes.extend(counts.map(|(key, count)| KeyValue::new(key, i64::try_from(*count).unwrap_or(i64::MAX))));
            (if *purpose == Purpose::Embed { "embeddings" } else { "chat" }, model, SpanKind::Client)
        }
    };
    attributes.push(text("gen_ai.operation.name", operation));
    let has_failed = !matches!(span.outcome, "ok" | "finished" | "waiting" | "withdrawn");
    attributes.extend(has_failed.then(|| text("error.type", span.outcome)));
    let shown = |mut words: String| {
        runtime.actions.secrets().blank(&mut words);
        text::clip(&words, MOST_CONTENT)
    };
    let content = [
        (&span.given, "user", "gen_ai.input.messages", "gen_ai.tool.call.arguments"),
        (&span.result, "assistant", "gen_ai.output.messages", "gen_ai.tool.call.result"),
    ];
    for (value, role, of_talk, of_tool) in
        content.into_iter().filter(|(value, ..)| *with_content && **value != Value::Null)
    {
        attributes.push(match span.work {
            Work::Action { .. } => text(of_tool, &shown(value.to_string())),
            _ => text(
                of_talk,
                &json!([{ "role": role, "parts": [{ "type": "text", "content": shown(value.to_text()) }] }])
                    .to_string(),
            ),
        });
    }
    let mut events = SpanEvents::default();
    for (at, stage, kind, finding) in &span.findings {
        let mut about = vec![text("belay.stage", stage.name()), text("belay.verdict", kind)];
        about.extend(finding.at.iter().map(|place| text("belay.rule.at", place)));
        // A rule that has no name goes by its message, which may quote the call.
        about.extend(
            (*with_content || finding.rule != finding.message)
                .then(|| text("belay.rule", &shown(finding.rule.clone()))),
        );
        events.events.push(Event::new("belay.gate", clock(*at), about, 0));
    }
    let trace = TraceId::from(span.trace);
    let data = SpanData {
        span_context: SpanContext::new(trace, span.id.into(), TraceFlags::SAMPLED, false, Default::default()),
        parent_span_id: span.parent.map_or(SpanId::INVALID, SpanId::from),
        parent_span_is_remote: false,
        span_kind,
        name: format!("{operation} {subject}").into(),
        start_time: clock(span.start),
        end_time: clock(span.end),
        attributes,
        dropped_attributes_count: 0,
        events,
        links: Default::default(),
        status: if has_failed { Status::error(span.outcome) } else { Status::Unset },
        instrumentation_scope: InstrumentationScope::builder("belay").with_version(env!("CARGO_PKG_VERSION")).build(),
    };
    match outlet {
        Outlet::Collector(processor) => processor.on_end(data),
        Outlet::Host(tracer) => tracer(super::plain::span(&data)),
    }
}
