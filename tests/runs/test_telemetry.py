import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support.cli import patchwarden
from tests.support.repos import VERDICTS
from tests.support.scripts import RIGHT, fixing, scripted, writing


@pytest.fixture
def collector():
    received = {}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            received[self.path] = self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", received
        server.shutdown()


def test_a_collector_gets_each_stage_and_none_of_the_text(collector, ledger, tmp_path):
    url, received = collector
    model = scripted(tmp_path, fixer=[writing(fixing(RIGHT), "Words of the model.")])
    arguments = ("--repo", ledger, "--issue", VERDICTS / "issue.md", "--model", model)
    assert patchwarden("run", *arguments, OTEL_EXPORTER_OTLP_ENDPOINT=url).code == 0

    traces = ExportTraceServiceRequest.FromString(received["/v1/traces"])
    spans = {span.name: span for span in traces.resource_spans[0].scope_spans[0].spans}
    root = spans.pop("patchwarden run")
    assert {"prepare", "baseline", "worker", "policy", "proof"} <= spans.keys()
    assert {span.parent_span_id for span in spans.values()} == {root.span_id}
    assert b"patchwarden.stage.duration" in received["/v1/metrics"]
    assert b"patchwarden.tokens" in received["/v1/metrics"]
    everything = b"".join(received.values())
    assert not any(word in everything for word in (b"ledger", b"12.34", b"Words", b"money"))


def test_a_collector_that_is_down_does_not_change_the_outcome(ledger):
    patch = VERDICTS / "patches/policy-symlink.patch"
    down = {"OTEL_EXPORTER_OTLP_ENDPOINT": "http://127.0.0.1:9"}
    assert patchwarden("check", "--repo", ledger, "--patch", patch, **down).code == 1
