"""The distributions that were installed from the tree."""

from __future__ import annotations

import json
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote, urlparse


def from_tree(tree: str) -> list[tuple[metadata.Distribution, Path, bool]]:
    """Return each with its folder, and whether it is editable."""
    found = []
    for distribution in metadata.distributions():
        origin = json.loads(distribution.read_text("direct_url.json") or "{}")
        folder = Path(unquote(urlparse(origin.get("url", "")).path))
        if "dir_info" in origin and Path(tree) in (folder, *folder.parents):
            found.append((distribution, folder, bool(origin["dir_info"].get("editable"))))
    return found
