"""A process has one tracer, so each test has a process of its own."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from conftest import command, eventually, write

SHOP = """belay 1
agent shop {
  policy "policies"
  goal "Refund" { done: called(refund) == 1 }
  action refund() { effect write; via host }
}"""
PROGRAM = """
import json, sys
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
import belay

provider, spans = TracerProvider(), InMemorySpanExporter()
provider.add_span_processor(SimpleSpanProcessor(spans))
trace.set_tracer_provider(provider)
span = trace.get_tracer("app").start_as_current_span
{}
def place(span):
    parent = span.parent and f"{{span.parent.span_id:016x}}"
    return [span.name, f"{{span.context.trace_id:032x}}", f"{{span.context.span_id:016x}}", parent]
print(json.dumps([place(each) for each in spans.get_finished_spans()]))
"""


def spans_of(lines, *args):
    write("policies/call.rego", 'package belay.call\nask contains "Each" if true')
    return json.loads(command(sys.executable, "-c", PROGRAM.format(lines), *args))


def ancestry(spans, name):
    by_id = {id: (name, trace, parent) for name, trace, id, parent in spans}
    chain = [next(each for each in by_id.values() if each[0] == name)]
    while chain[-1][2]:
        chain.append(by_id[chain[-1][2]])
    assert len({trace for _, trace, _ in chain}) == 1
    return [name for name, _, _ in chain]


def test_a_run_lies_under_its_caller_and_over_its_functions():
    write("shop.agent", SHOP)
    spans = spans_of("""
agent = belay.load("shop.agent")
agent.action("refund")(span("database")(lambda: None))
with span("request"):
    run = agent.run()
with span("click"):
    agent.resume(run, approve=True)
""")
    assert ancestry(spans, "invoke_agent shop") == ["invoke_agent shop", "request"]
    assert ancestry(spans, "database") == [
        "database",
        "execute_tool refund",
        "invoke_agent shop",
        "click",
    ]


def test_a_servers_spans_join_by_traceparent(serve):
    received = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = json.loads(self.rfile.read(int(self.headers["content-length"])))
            for group in sent["resourceSpans"][0]["scopeSpans"]:
                for span in group["spans"]:
                    received.append(
                        [span[key] for key in ("name", "traceId", "spanId", "parentSpanId")]
                    )
            self.send_response(200)
            self.end_headers()

    collector = HTTPServer(("127.0.0.1", 0), Collector)
    threading.Thread(target=collector.serve_forever, daemon=True).start()
    spans_of("")
    url, _ = serve(
        write("shop.agent", SHOP),
        OTEL_EXPORTER_OTLP_ENDPOINT=f"http://127.0.0.1:{collector.server_port}",
        OTEL_EXPORTER_OTLP_PROTOCOL="http/json",
        OTEL_BSP_SCHEDULE_DELAY="50",
    )
    own = spans_of(
        """
gate = belay.Gate(sys.argv[1])
with span("first"):
    gate.approve(gate.session("t").ask("refund", {}))
with span("second"):
    gate.session("t").returned(gate.session("t").ask("refund", {}), "done")
""",
        url,
    )
    eventually(lambda: any(name == "execute_tool refund" for name, *_ in received))
    assert ancestry(own + received, "invoke_agent shop") == ["invoke_agent shop", "first"]
    assert ancestry(own + received, "execute_tool refund")[1:] == ["invoke_agent shop", "second"]
    collector.shutdown()
