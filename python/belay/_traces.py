"""Joins Belay's spans and its log to those of the program."""

import atexit
import copy
import functools
import json
import logging
import sys
from types import SimpleNamespace
from typing import Any

from belay import _native


def traceparent() -> str | None:
    """The caller's span. It also connects the log and the spans, the first time."""
    _forward_logs()
    if "opentelemetry.trace" not in sys.modules:
        _send_spans()
        return None
    from opentelemetry import trace

    # Only the SDK's provider has one. The API's stand-in drops every span.
    if hasattr(trace.get_tracer_provider(), "id_generator"):
        _forward_spans()
    else:
        _send_spans()
    span = trace.get_current_span().get_span_context()
    return f"00-{span.trace_id:032x}-{span.span_id:016x}-01" if span.is_valid else None


def enter(parent: str | None) -> None:
    """Has the spans that this context starts go under that one."""
    if parent and "opentelemetry.trace" in sys.modules:
        from opentelemetry import context

        _, trace_id, span_id, _ = parent.split("-")
        context.attach(_under(trace_id, span_id))


def _under(trace_id: str, span_id: str) -> Any:
    from opentelemetry import context, trace

    sampled = trace.TraceFlags(trace.TraceFlags.SAMPLED)
    span = trace.SpanContext(int(trace_id, 16), int(span_id, 16), False, sampled)
    return trace.set_span_in_context(trace.NonRecordingSpan(span), context.get_current())


@functools.cache
def _forward_logs() -> None:
    log = logging.getLogger("belay").log
    _native.forward_logs(
        lambda is_bad, words: log(logging.WARNING if is_bad else logging.INFO, words)
    )


@functools.cache
def _send_spans() -> None:
    _native.send_spans()
    atexit.register(_native.flush_spans)


@functools.cache
def _forward_spans() -> None:
    _native.forward_spans(_record)


def _record(text: str) -> None:
    from opentelemetry import trace

    span = json.loads(text)
    # The span keeps its ids, since its children and the servers that it called already name them.
    tracer: Any = copy.copy(trace.get_tracer("belay", _native.__version__))
    tracer.id_generator = SimpleNamespace(
        generate_trace_id=lambda: int(span["trace"], 16),
        generate_span_id=lambda: int(span["id"], 16),
        is_trace_id_random=lambda: False,
    )
    kind = trace.SpanKind.CLIENT if span["is_client"] else trace.SpanKind.INTERNAL
    parent = _under(span["trace"], span["parent"])
    made = tracer.start_span(
        span["name"], parent, kind, span["attributes"], start_time=span["start"]
    )
    for event in span["events"]:
        made.add_event(event["name"], event["attributes"], event["at"])
    if span["has_failed"]:
        made.set_status(trace.StatusCode.ERROR)
    made.end(span["end"])
