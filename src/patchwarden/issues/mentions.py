"""The files of a repository that an issue or a log names."""

import re
from collections import defaultdict
from collections.abc import Collection
from posixpath import basename

_PATH = re.compile(r"[\w@+./\\-]+")


def named_files(text: str, paths: Collection[str]) -> dict[str, int | None]:
    """Find the files that text names, under whatever prefix, each with its last line number.

    The one named last comes first, since that is where a Python traceback failed.
    """
    by_name = defaultdict(list)
    for path in paths:
        by_name[basename(path)].append(path)
    found: dict[str, int | None] = {}
    for match in reversed(list(_PATH.finditer(text))):
        mention = match[0].replace("\\", "/").rstrip(".")
        candidates = by_name.get(basename(mention), []) if "." in mention else []
        if best := _best(mention, candidates):
            line = re.match(r'(?:", line |:)(\d{1,7})', text[match.end() : match.end() + 16])
            found[best] = found.get(best) or (int(line[1]) if line else None)
    return found


def _best(mention: str, candidates: list[str]) -> str | None:
    """Return the one candidate that shares the longest ending with the mention."""
    parts = mention.split("/")
    for start in range(len(parts)):
        ending = "/".join(parts[start:])
        if ending in candidates:
            return ending
        # A bare name at the end of some other path is too weak: many packages have a utils.py.
        if start == 0 or "/" in ending:
            matches = [path for path in candidates if path.endswith(f"/{ending}")]
            if len(matches) == 1:
                return matches[0]
    return None
