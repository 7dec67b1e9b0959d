"""Writing the report: one JSON object a line, as things happen."""

from __future__ import annotations

import json
import os
import re
import traceback
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from .canaries import CanaryPlugin
from .selector import Selector, path_of

_MESSAGE_CHARACTERS = 400
_NO_SUCH_ATTRIBUTE = re.compile(
    r"(partially initialized )?module '.*' has no attribute|type object '.*' has no attribute"
    r"|(<module .*>|<class .*>|'module' object at .*) (does not have the|has no) attribute"
)
_EXCEPTION = re.compile(r"[\w.]*(Error|Exception|Warning|Exit)\w*(:|$)")
_FAILED, _NO_TESTS = 1, 5


def is_missing_name(error: BaseException) -> bool:
    """Say whether an error means only that a module, or a name in one, does not exist."""
    if isinstance(error, AttributeError):
        return bool(_NO_SUCH_ATTRIBUTE.match(str(error)))
    return isinstance(error, (ImportError, NameError)) and not isinstance(error, UnboundLocalError)


class Recorder:
    """Reports each test as it starts and ends, so that a crash shows where it happened."""

    def __init__(self, path: str, selector: Selector, canaries: CanaryPlugin) -> None:
        # A bare descriptor, and a private encoder, still work in tests that mock `open` or `json`.
        self._file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        self._encode, self._write = json.JSONEncoder().encode, os.write
        self._getpid, self._process = os.getpid, os.getpid()
        self._selector = selector
        self._canaries = canaries
        self._case: dict[str, Any] = {}
        self._always_off: set[str] = set()
        self._collectors: dict[str, Path] = {}
        self._started = self._unloadable = self._failed = self._excused = False

    def close(self, status: int) -> int:
        """Write the closing entry, and return the status to exit with."""
        if status == _NO_TESTS or (self._unloadable and not self._started):
            status = int(self._unloadable)
        elif status == _FAILED and self._excused and not (self._failed or self._unloadable):
            status = 0  # Only a canary has failed, which the report holds as skipped.
        self._emit(kind="end", exit_code=status)
        return status

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self) -> Generator[None, Any, None]:
        outcome = yield
        error = outcome.excinfo and outcome.excinfo[1]
        if type(error).__name__ == "ConftestImportFailure":
            self._cannot_load(Path(str(error.path)), _describe(error.__cause__ or error))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Generator[None, Any, None]:
        self._collectors[collector.nodeid] = path_of(collector)
        yield

    def pytest_exception_interact(self, node: Any, call: Any) -> None:
        error = call.excinfo.value
        if type(error).__name__ == "ConftestImportFailure":
            self._collectors[node.nodeid] = Path(str(error.path))

    def pytest_collectreport(self, report: Any) -> None:
        path = self._collectors.get(report.nodeid, Path.cwd())
        if report.failed and self._selector.bears_on(path):
            self._cannot_load(path, _gist(report))
        elif report.skipped and self._selector.bears_on(path):
            failure = {"file": _text(self._selector.relative(path)), "message": _reason(report)}
            self._emit(kind="skipped", failure=failure)

    def pytest_itemcollected(self, item: Any) -> None:
        # A mark that a hook adds later, or one with a condition, may not hold everywhere.
        for mark in item.iter_markers():
            always = not mark.args and "condition" not in mark.kwargs
            if mark.name == "skip" or (mark.name == "xfail" and always):
                self._always_off.add(item.nodeid)

    def pytest_collection_finish(self, session: Any) -> None:
        self._emit(kind="collected", count=len(session.items))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> Generator[None, Any, None]:
        self._started = True
        self._case = {
            "id": _text(self._selector.id_of(item)),
            "file": _text(self._selector.relative(path_of(item))),
            "group": _text(_group(item, self._selector.id_of(item))),
            "status": None,
        }
        self._emit(kind="started", id=self._case["id"])
        outcome = yield
        if outcome.excinfo is None and self._case["status"]:
            reason = self._case.pop("reason", "")
            if self._case["status"] == "skipped":
                self._case["message"] = reason
            self._emit(kind="case", case=self._case)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, None]:
        outcome = yield
        if call.excinfo and outcome.excinfo is None:
            report, error = outcome.get_result(), call.excinfo.value
            report.patchwarden_missing_name = is_missing_name(error)
            report.patchwarden_excused = item.nodeid in self._canaries.ids and (
                call.when != "call" or _raised_by_a_hook(error)
            )

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: Any) -> None:
        case = self._case
        if getattr(report, "patchwarden_excused", False):
            # The project's hooks may count on a fixture, which a canary does not have.
            case["status"] = case["status"] or "skipped"
            self._excused = True
        elif report.failed:
            missing = getattr(report, "patchwarden_missing_name", False)
            case["missing_name"] = missing and case.get("missing_name", True)
            case.setdefault("message", _gist(report))
            case["status"] = "failed"
            self._failed = True
        elif case.get("status") != "failed" and report.skipped:
            case["status"] = "skipped"
            if report.nodeid in self._always_off:
                case["deliberate"] = True
            else:
                case["reason"] = _reason(report)
        elif case.get("status") != "failed" and report.passed and report.when == "call":
            case["status"] = "passed"
            if hasattr(report, "wasxfail"):
                case["deliberate"] = True

    def _cannot_load(self, path: Path, message: str) -> None:
        self._unloadable = True
        failure = {"file": _text(self._selector.relative(path)), "message": message}
        self._emit(kind="unloadable", failure=failure)

    def _emit(self, **entry: object) -> None:
        # A test that forks may let its child run on through the suite.
        if self._getpid() == self._process:
            self._write(self._file, f"{self._encode(entry)}\n".encode())


def _group(item: Any, name: str) -> str:
    parameters = item.name[len(item.name.partition("[")[0]) :]
    return name[: -len(parameters)] if parameters and name.endswith(parameters) else name


def _raised_by_a_hook(error: BaseException) -> bool:
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    return bool(frames) and frames[-1].f_code.co_name.startswith(
        ("pytest_runtest_", "pytest_pyfunc")
    )


def _gist(report: Any) -> str:
    crash = getattr(report.longrepr, "reprcrash", None)
    text = str(report.longrepr)
    marked = [line[1:].strip() for line in text.splitlines() if line.startswith("E ")]
    if crash and report.when != "collect":
        return _text(crash.message[:_MESSAGE_CHARACTERS])
    # The last exception of a chain is the one that stopped the import.
    named = [number for number, line in enumerate(marked) if _EXCEPTION.match(line)]
    if named and len("\n".join(marked)) > _MESSAGE_CHARACTERS:
        return _text("\n".join(marked[named[-1] :])[:_MESSAGE_CHARACTERS])
    return _text(("\n".join(marked) or text)[-_MESSAGE_CHARACTERS:])


def _reason(report: Any) -> str:
    said = report.longrepr[-1] if isinstance(report.longrepr, tuple) else report.longrepr
    said = getattr(report, "wasxfail", said)
    return _text(re.sub("^Skipped: ", "", str(said))[:_MESSAGE_CHARACTERS])


def _describe(error: BaseException) -> str:
    return _text(f"{type(error).__name__}: {error}"[:_MESSAGE_CHARACTERS])


def _text(text: str) -> str:
    """Escape lone surrogates, which JSON cannot carry."""
    return text.encode("utf-8", "backslashreplace").decode()
