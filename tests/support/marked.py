"""Samples whose comments say which lines can run, and how much of each the tests do run."""

import re

from patchwarden.languages.markers import mark
from patchwarden.languages.table import language_of


def marked(path, text, lines=None):
    lines = lines or range(1, text.count("\n") + 2)
    return mark(language_of(path).coverage, path[path.rindex(".") :], text.encode(), lines, 3)


def commented(text):
    rows = (re.search(r"(?:#|//) (all|part|none|never \w+)$", row) for row in text.split("\n"))
    return {line: said[1] for line, said in enumerate(rows, 1) if said}


def recorded(file, run):
    def reach(markers):
        missed = [marker.part for marker in markers if marker.slot not in run.marks]
        if len(missed) in (0, len(markers)):
            return "none" if missed else "all"
        return f"never {missed[0]}" if missed[0] in ("true", "false") else "part"

    return {line: reach(markers) for line, markers in file.lines.items()}
