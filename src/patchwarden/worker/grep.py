"""The `grep` tool. The SDK's own shows no lines round a match, and no offset to read on from."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Literal

from deepagents.backends.protocol import BackendProtocol
from deepagents.backends.utils import validate_path
from langchain_core.tools import BaseTool, StructuredTool
from pydantic import BaseModel, Field

_MOST_MATCHES, _FEW_MATCHES = 1000, 30
_USUAL_CONTEXT, _MOST_CONTEXT = 2, 50
_LONGEST_LINE, _LONGEST_RESULT = 500, 80_000

_DESCRIPTION = (
    "Search files for literal text, not a regular expression. A match is shown as `12: text`, and "
    "a line round it as `11- text`. Each run of lines has a header, such as "
    "`@@ lines 10-14 | offset 9 @@`: give that offset to read_file to read on from its first line."
)
_NO_MATCH = "No matches found. The pattern is literal text, and case counts."
_MORE = "[There is more. Narrow the pattern, path or glob.]"


class _Arguments(BaseModel):
    pattern: str = Field(description="The text to find, within one line.")
    path: str | None = Field(None, description="A folder or a file. Left out, the repository.")
    glob: str | None = Field(None, description="Only such files: `*.py`, `src/**/*.{ts,tsx}`.")
    output_mode: Literal["content", "files_with_matches", "count"] = Field(
        "content", description="The lines (the default), the paths, or each file's count."
    )
    context: int | None = Field(
        None,
        description=f"Lines to show before and after each match, up to {_MOST_CONTEXT}. Left out, "
        f"{_USUAL_CONTEXT}, or none if there are over {_FEW_MATCHES} matches.",
    )
    max_count: int | None = Field(None, description="Stop after this many matches.")


def grep_tool(backend: BackendProtocol) -> BaseTool:
    """Return the tool, for these files."""

    def grep(**given: object) -> str:
        return _grep(backend, _Arguments.model_validate(given))

    return StructuredTool.from_function(grep, description=_DESCRIPTION, args_schema=_Arguments)


def _grep(backend: BackendProtocol, asked: _Arguments) -> str:
    most = max(asked.max_count or _MOST_MATCHES, 1)
    found = backend.grep(
        asked.pattern, validate_path(asked.path or "/"), asked.glob, max_count=most
    )
    if found.error:
        raise ValueError(found.error)
    if not found.matches:
        return _NO_MATCH
    files: dict[str, dict[int, str]] = defaultdict(dict)
    for match in found.matches:
        files[match["path"]][match["line"]] = match["text"]
    usual = _USUAL_CONTEXT if len(found.matches) <= _FEW_MATCHES else 0
    context = usual if asked.context is None else min(max(asked.context, 0), _MOST_CONTEXT)
    parts, size = [], 0
    for path, matches in sorted(files.items()):
        if asked.output_mode == "content":
            lines = _lines(backend, path, max(matches) + context) if context else []
            parts.append("\n".join((f"{path}:", *_runs(matches, lines, context))))
        else:
            parts.append(f"{path}: {len(matches)}" if asked.output_mode == "count" else path)
        if (size := size + len(parts[-1]) + 1) > _LONGEST_RESULT:
            whole_lines = "\n".join(parts)[:_LONGEST_RESULT].rpartition("\n")[0]
            return f"{whole_lines}\n{_MORE}"
    return "\n".join([*parts, _MORE] if found.truncated else parts)


def _lines(backend: BackendProtocol, path: str, count: int) -> list[str]:
    try:
        page = backend.read(path, 0, count).file_data
    except ValueError:
        return []  # A name that is not UTF-8 is found, but cannot be spelt.
    return page["content"].split("\n") if page else []


def _runs(matches: Mapping[int, str], lines: list[str], context: int) -> Iterator[str]:
    """Yield the matches among their neighbours, with a header wherever lines were left out."""
    runs: list[list[int]] = []
    for line in matches:
        first = max(line - context, 1) if lines else line
        last = max(min(line + context, len(lines)), line)
        if runs and first <= runs[-1][1] + 1:
            runs[-1][1] = last
        else:
            runs.append([first, last])
    for first, last in runs:
        yield f"@@ lines {first}-{last} | offset {first - 1} @@"
        for n in range(first, last + 1):
            yield f"{n}: {matches[n]}" if n in matches else f"{n}- {lines[n - 1][:_LONGEST_LINE]}"
