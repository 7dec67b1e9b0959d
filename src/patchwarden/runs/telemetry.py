"""A finished run's stages, and OpenTelemetry spans and metrics for them.

They are made from the record's times and the result's figures, so no prompt, path or secret is
ever at hand to leak.
"""

import logging
import os
import sys
from collections.abc import Iterable
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from patchwarden import __version__
from patchwarden.records.base import Record
from patchwarden.records.result import Result
from patchwarden.runs.chain import Link, read_chain

# Each stage lasts from the latest record of one kind to the next record of one of the others.
_STAGES = {
    "prepare": ("configuration", ("environment",)),
    "baseline": ("environment", ("baseline",)),
    "worker": ("assignment", ("proposal",)),
    "examiner": ("configuration", ("examiner",)),
    "diagnosis": ("incident", ("diagnosis",)),
    "policy": ("candidate", ("policy", "refusal")),
    "proof": ("policy", ("proof", "refusal")),
}


if TYPE_CHECKING:
    from opentelemetry.metrics import MeterProvider
    from opentelemetry.trace import TracerProvider

_NAME = "patchwarden"
_INSTALL = " Run `pip install '.[otel]'` in your clone of Patchwarden."


class Stage(Record):
    """The time between two records, such as a baseline or a proof."""

    name: str
    start: datetime
    end: datetime
    refused: bool

    @property
    def seconds(self) -> float:
        return (self.end - self.start).total_seconds()


def stages(links: Iterable[Link]) -> list[Stage]:
    """Return the stages that came to an end, in the order in which they began."""
    began: dict[str, datetime] = {}
    found = []
    for link in links:
        for name, (first, last) in _STAGES.items():
            if link.kind in last and name in began:
                refused = link.kind == "refusal"
                found.append(
                    Stage(name=name, start=began.pop(name), end=link.time, refused=refused)
                )
            if link.kind == first:
                began[name] = link.time
    return sorted(found, key=lambda stage: stage.start)


def emit(command: str, result: Result) -> None:
    """Tell the collector that the environment names, or else the embedding program's providers."""
    to_collector = bool(os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"))
    # A program that has set a provider has imported the API. Nobody else should pay for loading it.
    if not to_collector and "opentelemetry.trace" not in sys.modules:
        return
    try:
        with ExitStack() as stack:
            _record(command, result, *(_exporting(stack) if to_collector else (None, None)))
    except Exception as error:
        hint = _INSTALL if isinstance(error, ImportError) else ""
        logging.getLogger(_NAME).warning("No telemetry was sent: %s.%s", error, hint)


def _exporting(stack: ExitStack) -> tuple["TracerProvider", "MeterProvider"]:
    from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.metrics import MeterProvider
    from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    resource = Resource.create({"service.name": os.environ.get("OTEL_SERVICE_NAME") or _NAME})
    tracers = TracerProvider(resource=resource)
    tracers.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(timeout=2)))
    meters = MeterProvider([PeriodicExportingMetricReader(OTLPMetricExporter(timeout=2))], resource)
    stack.callback(tracers.shutdown)
    stack.callback(meters.shutdown)
    return tracers, meters


def _record(
    command: str, result: Result, tracers: "TracerProvider | None", meters: "MeterProvider | None"
) -> None:
    from opentelemetry import metrics, trace

    links = read_chain(Path(result.run or "")).links
    tracer = trace.get_tracer(_NAME, __version__, tracers)
    meter = metrics.get_meter(_NAME, __version__, meters)
    labels = {"command": command, "outcome": result.outcome, "grade": result.grade or "none"}
    root = tracer.start_span(
        f"{_NAME} {command}",
        start_time=_nanoseconds(links[0].time),
        attributes={**labels, "attempts": result.attempts},
    )
    durations = meter.create_histogram(f"{_NAME}.stage.duration", "s")
    for stage in stages(links):
        inside, start = trace.set_span_in_context(root), _nanoseconds(stage.start)
        span = tracer.start_span(stage.name, inside, start_time=start)
        span.set_attribute("refused", stage.refused)
        span.end(_nanoseconds(stage.end))
        durations.record(stage.seconds, {"stage": stage.name})
    if result.exit_code >= 2:
        root.set_status(trace.StatusCode.ERROR)
    root.end(_nanoseconds(links[-1].time))
    usage = result.usage
    meter.create_counter(f"{_NAME}.runs").add(1, labels)
    meter.create_counter(f"{_NAME}.cost", "USD").add(usage.cost_usd or 0.0, labels)
    tokens = meter.create_counter(f"{_NAME}.tokens", "{token}")
    for kind in ("input", "cached", "output"):
        tokens.add(getattr(usage, f"{kind}_tokens"), {"type": kind})


def _nanoseconds(time: datetime) -> int:
    return round(time.timestamp() * 1e6) * 1000
