"""Rendering a template within GitHub's size limit.

A finished page is never cut, as that could drop the evidence or leave a fence open. It is rendered
again with less room for each part, and what is left out is counted.
"""

import functools
import re
import shlex
from collections import Counter
from typing import TYPE_CHECKING, NamedTuple, get_args

from patchwarden import errors
from patchwarden.publish import markdown
from patchwarden.records.delivery import BODY_LIMIT
from patchwarden.records.finding import Finding, Severity
from patchwarden.records.result import RunReport

if TYPE_CHECKING:
    from jinja2 import Environment
    from jinja2.runtime import Context

# A sender adds its marker and a line or two. Bytes are counted, as no other measure is larger.
_PAGE_BYTES = BODY_LIMIT - 2048
_HOST_FOLDERS = re.compile(
    r"(?<![\w/.~-])/(?:home|Users|root|tmp|var|private|mnt|opt|srv|run|work|workspaces?|github|__w)"
    r"(?:/[^\s/'\"`]++)*/(?=[^\s/])"
)
_ABOUT_THE_HOST = (
    *(errors.PatchwardenError.rule, errors.InvalidInput.rule, errors.HostError.rule),
    *(errors.EngineError.rule, errors.ProviderError.rule, errors.GitHubError.rule),
    *(errors.Halted.rule, errors.UnusablePatch.rule, errors.BrokenRecord.rule),
)


class Room(NamedTuple):
    """How much of each part a page shows."""

    prose: int
    """Characters of the model's words."""
    text: int
    """Characters of a message."""
    name: int
    """Characters of a path or a test's id."""
    items: int
    """Entries in a list of tests, hunks or notes."""
    findings: int
    """Warnings or errors, beyond which they are counted by rule."""


_ROOMS = (
    Room(prose=3000, text=1500, name=300, items=10, findings=1000),
    Room(prose=1000, text=400, name=200, items=5, findings=1000),
    Room(prose=500, text=120, name=100, items=3, findings=1000),
    Room(prose=500, text=120, name=100, items=3, findings=100),
    Room(prose=200, text=80, name=60, items=1, findings=10),
)


def render(template: str, report: RunReport, home: str = __package__, **values: object) -> str:
    """A template gets `report`, `room`, `errors`, `warnings` and `notes` beside `values`.

    `home` is the package whose `templates` folder holds it.
    """
    findings = _findings(report)
    for severity in get_args(Severity):
        values[f"{severity}s"] = [found for found in findings if found.severity == severity]
    for room in _ROOMS:
        page = _templates(home).get_template(template).render(report=report, room=room, **values)
        if len(page.encode()) <= _PAGE_BYTES:
            break
    return page.strip() + "\n"


def _findings(report: RunReport) -> list[Finding]:
    """Return each finding once, from wherever the report holds it."""
    findings = [
        *report.findings,
        *(report.verified.findings if report.verified else ()),
        *(report.incident.findings if report.incident else ()),
    ]
    return list(dict.fromkeys(findings))


def _without_host_folders(context: "Context", text: str) -> str:
    """The paths in a failure that a test printed are a container's, and may be the point of it."""
    if not _HOST_FOLDERS.search(text):
        return text
    report: RunReport = context["report"]
    findings = (*_findings(report), *(f for attempt in report.attempts for f in attempt.findings))
    is_about_the_patch = any(
        found.message == text and found.severity != "note" and found.rule not in _ABOUT_THE_HOST
        for found in findings
    )
    return text if is_about_the_patch else _HOST_FOLDERS.sub("…/", text)


def _plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@functools.cache
def _templates(home: str) -> "Environment":
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.ChoiceLoader(
            [jinja2.PackageLoader(package) for package in dict.fromkeys((home, __package__))]
        ),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        fit=markdown.fit,
        inline=markdown.inline,
        code=markdown.code,
        block=markdown.block,
        quote=markdown.quote,
        shell=shlex.quote,
        without_host_folders=jinja2.pass_context(_without_host_folders),
        plural=_plural,
        tally=lambda names: Counter(names).items(),
    )
    return templates
