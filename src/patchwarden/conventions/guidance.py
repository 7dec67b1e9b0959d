"""What the project tells contributors and agents, cut to the room that a prompt has for it."""

import re

from patchwarden.conventions.files import GITHUB_FOLDERS, Files, headings

ROOM = 18_000
"""Characters for all the files together."""
_ROOM_FOR_ONE = 12_000
_MOST_FILES = 8
_FOR_AGENTS = (
    *(r"(?-i:AGENTS\.md)", r"(?:\.claude/)?(?-i:CLAUDE\.md)"),
    r"\.github/copilot-instructions\.md",
)
_FOR_SOME_PATHS = r"\.github/instructions/.+\.instructions\.md"
_ON_THE_CODE = re.compile(
    r"style|cod(?:e|ing)(?! of conduct)|test|doc|change ?log|news|convention|guideline|standard"
    r"|pull request|patch|\bAI\b|LLM",
    re.I,
)
_CUT = "\n[left out]\n"


def contributing(files: Files) -> list[str]:
    """Return the guide for contributors that GitHub would show, if there is one."""
    names = (rf"{folder}contributing(?:\.(?:md|rst|txt|adoc))?" for folder in GITHUB_FOLDERS)
    return files.find(*names)[:1]


def guidance(files: Files) -> str:
    """Return each file under its name. One that only repeats or names another is left out."""
    paths = [*files.find(*_FOR_AGENTS), *contributing(files), *files.find(_FOR_SOME_PATHS)]
    texts: dict[str, str] = {}
    for path in paths[:_MOST_FILES]:
        text = files.text(path).strip()
        # Claude's way to include a file. The others are here already, or the model can read them.
        if text and text not in texts.values() and text.lstrip("@./") not in paths:
            texts[path] = text
    # AGENTS.md is written for this reader, so it is served first. The rest share evenly.
    left, parts = ROOM - sum(len(f"==> {path} <==\n\n\n") for path in texts), {}
    order = sorted(texts, key=lambda path: (path != "AGENTS.md", len(texts[path])))
    for served, path in enumerate(order):
        share = left if path == "AGENTS.md" else left // (len(order) - served)
        parts[path] = _shortened(texts[path], min(share, _ROOM_FOR_ONE))
        left -= len(parts[path])
    return "\n\n".join(f"==> {path} <==\n{parts[path]}" for path in texts)


def _shortened(text: str, room: int) -> str:
    """Keep first the sections on how code is written: a model cannot fork, install or sign."""
    if len(text) <= room:
        return text
    lines = text.split("\n")
    titles = {0: ""} | {heading.start: heading.title for heading in headings(lines)}
    ends = dict(zip(titles, [*list(titles)[1:], len(lines)], strict=True))
    kept = {}
    for start in sorted(titles, key=lambda start: not _ON_THE_CODE.search(titles[start])):
        section = "\n".join(lines[start : ends[start]]) + "\n"
        # Each section that is kept may be followed by a gap, and so may the start.
        if (free := room - 2 * len(_CUT)) <= 0:
            break
        # Cut between words: half a secret would escape redaction.
        kept[start] = (
            section if len(section) <= free else re.sub(r"\S{0,200}\Z", "", section[:free])
        )
        room -= len(kept[start]) + len(_CUT)
        if len(section) > free:
            kept[start] += _CUT
            break
    joined = "".join(kept.get(start, _CUT) for start in titles)
    return re.sub(f"(?:{re.escape(_CUT)})+", _CUT, joined).strip()
