"""Application and CI logs: text, cut into passages that keep a stack trace whole."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import chain, pairwise

from patchwarden.issues.formats.item import RawEvidence, Weight, time_in
from patchwarden.issues.hidden import TERMINAL_CODES

_PASSAGE = 1500
_LONGEST_PASSAGE = 4500
_PAUSE = timedelta(minutes=1)

# An Actions runner stamps each line, and `gh run view --log` puts the job and the step in front.
_RUNNER_STAMP = re.compile(r"(?:[^\t]{1,200}\t){0,2}\ufeff?\d{4}-[\d-]{5}T[\d:]{8}\.\d{7}Z ?")
# A key is removed before the log is cut up, which could part it from the line that marks it.
_PRIVATE_KEY = re.compile(r"-----(BEGIN|END) [A-Z ]{0,20}PRIVATE KEY")
_KEY_IN_LINE = re.compile(r"(?:-----BEGIN |^(?!.*-----BEGIN ))(?:.*-----END [A-Z ]*-*|.*)")
_KEY_LINES = 200
_OPENING = re.compile(r"Traceback \(most|_{3,} \S|={3,} \w|panic: |--- FAIL|not ok |##\[group\]")
_TEST_FAILURE = re.compile(r"^(?:E {3}|FAILED |FAIL\b|--- FAIL|not ok |_{3,} \S| *[●✕✖] )", re.M)
_STACK_TRACE = re.compile(
    r"Traceback \(most|^ +File \"|^[ \t]+at \S[^\n]*:\d|^goroutine \d|panicked at", re.M
)
_ERROR = re.compile(r"error\b|exception\b|fatal|critical|panic|fail(?:ed|ure)|timed out|killed")


def read(lines: Iterable[str]) -> Iterator[RawEvidence]:
    """Yield a log's passages. Those beside an error count as its context."""
    passages = (_classified(text, time) for text, time in _passages(lines) if text.strip())
    follows_error = False
    for passage, following in pairwise(chain(passages, [None])):
        assert passage
        is_context = follows_error or following is None or following.weight >= Weight.ERROR
        follows_error = passage.weight >= Weight.ERROR
        least = Weight.CONTEXT if is_context else Weight.BACKGROUND
        yield passage._replace(weight=max(passage.weight, least))


def _classified(text: str, time: datetime | None) -> RawEvidence:
    if _TEST_FAILURE.search(text):
        return RawEvidence("test-failure", text, Weight.FAILURE, time)
    if _STACK_TRACE.search(text):
        return RawEvidence("stack-trace", text, Weight.FAILURE, time)
    is_error = _ERROR.search(text.lower())
    return RawEvidence("log", text, Weight.ERROR if is_error else Weight.BACKGROUND, time)


def _passages(raw_lines: Iterable[str]) -> Iterator[tuple[str, datetime | None]]:
    lines: list[str] = []
    size, began, now, was_indented = 0, None, None, False
    for line, time in _lines(raw_lines):
        now = time or now
        is_indented = line.startswith((" ", "\t", "E  ", ">"))
        in_trace = is_indented or (was_indented and not time)
        was_indented = is_indented
        if (
            size > (_LONGEST_PASSAGE if in_trace else _PASSAGE)
            or size + len(line) > _LONGEST_PASSAGE + _PASSAGE
            or (time and began and abs(time - began) > _PAUSE)
            or (size > _PASSAGE / 3 and _OPENING.match(line))
        ):
            yield "\n".join(lines), began
            lines, size, began = [], 0, None
        lines.append(line)
        size += len(line) + 1
        began = began or now
    yield "\n".join(lines), began


def _lines(raw_lines: Iterable[str]) -> Iterator[tuple[str, datetime | None]]:
    key_lines_left = 0
    for coloured in raw_lines:
        raw = TERMINAL_CODES.sub("", coloured)
        stamp = _RUNNER_STAMP.match(raw)
        line = raw[stamp.end() :] if stamp else raw
        if marks := _PRIVATE_KEY.findall(line):
            key_lines_left = _KEY_LINES if marks[-1] == "BEGIN" else 0
            line = _KEY_IN_LINE.sub("[redacted]", line)
        elif key_lines_left and re.search(r"[A-Za-z0-9+/]{16}|=$", line):
            key_lines_left -= 1
            continue
        yield line.rstrip(), time_in(stamp[0] if stamp else line[:120])
