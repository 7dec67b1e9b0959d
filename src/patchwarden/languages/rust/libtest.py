"""Reading what Rust's test harness prints. Its other formats need a nightly compiler."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

_START = re.compile(r"running \d+ tests?\n")
_SUMMARY = re.compile(r"test result: \w+\. (\d{1,9}) passed; (\d{1,9}) failed; (\d{1,9}) ignored")
_MODE = r"(?: - (?:should panic|compile fail|compile))?"
# What a test's child process prints may stand anywhere, also inside such a line.
_TEST = re.compile(rf"test (\S{{1,2000}}){_MODE} \.\.\. ")
_EXAMPLE = re.compile(rf"(?m)^test (.{{1,2000}}? \(line \d+\)){_MODE} \.\.\. ")
_OUTPUT = re.compile(r"(?m)^---- (.+) stdout ----\n")
_PANIC = re.compile(r"thread '[^\n]*?' (?:\(\d+\) )?panicked at ")


class Result(NamedTuple):
    """How one test came out, by the harness's name for it."""

    name: str
    status: Literal["passed", "failed", "skipped"]
    message: str = ""


def results(output: str, examples: bool = False) -> list[Result] | None:
    """Return each test's result, or None unless the harness came to its end and counted them."""
    first, summaries = _START.search(output), list(_SUMMARY.finditer(output))
    if not first or not summaries:
        return None
    # Rustdoc may run twice. In any other output, an earlier summary is that of a test's child.
    found: list[Result] = []
    start = first.end()
    for summary in summaries if examples else summaries[-1:]:
        passed, failed, ignored = map(int, summary.groups())
        block = list(_block(output[start : summary.start()], failed, ignored, examples))
        counts = [
            sum(each.status == kind for each in block) for kind in ("passed", "failed", "skipped")
        ]
        if counts[0] < passed or counts[1] != failed or counts[2] < ignored:
            return None
        found, start = [*found, *block], summary.end()
    return None if examples and _START.search(output, start) else found


def _block(text: str, failed: int, ignored: int, examples: bool) -> Iterator[Result]:
    # The list of failures is printed last, when no test runs any more.
    rest, _, listing = text.rpartition("\nfailures:\n") if failed else (text, "", "")
    failures = {line[4:] for line in listing.split("\n") if line.startswith("    ")}
    head, *outputs = _OUTPUT.split(rest)
    said = dict(zip(outputs[::2], outputs[1::2], strict=True))
    marks = [*(_EXAMPLE if examples else _TEST).finditer(head), None]
    ends = {a[1]: head[a.end() : b.start() if b else None] for a, b in pairwise(marks) if a}
    skipped = {name for name, end in ends.items() if end.startswith("ignored")}
    if len(skipped) < ignored:
        skipped = {name for name, end in ends.items() if re.search(r"(?m)ignored(, |$)", end)}
    for name, end in ends.items():
        if name in failures:
            yield Result(name, "failed", _gist(said.get(name, "")))
        elif name in skipped:
            yield Result(name, "skipped", end.partition("\n")[0].partition("ignored, ")[2])
        elif not end.startswith("FAILED"):
            yield Result(name, "passed")


def _gist(output: str) -> str:
    """Begin at the panic, without the thread's number, which differs on each run."""
    panic = _PANIC.search(output)
    text = f"panicked at {output[panic.end() :]}" if panic else output
    return re.split(r"\n(?:note: run with `RUST_BACKTRACE|stack backtrace:)", text)[0].strip()
