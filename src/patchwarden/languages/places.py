"""Where things are inside a container, and who runs them."""

import shlex
from collections.abc import Mapping, Sequence

TREE = "/repo"
"""The tree, at the same path during preparation and in every later container."""
HOME = "/home/patchwarden"
TOOLS = "/opt/patchwarden"
"""Written during preparation, and read-only afterwards."""
EXCHANGE = "/run/patchwarden"
"""A runner's request and report. Emptied before each run."""
REPORT = f"{EXCHANGE}/report"
MARKS = f"{EXCHANGE}/marks"
"""Where the statements of a tree with markers record that they ran."""
KEPT = "/run/patchwarden-build"
"""What was built of a container's tree. It is not emptied between runs."""
PROBE = "/probe"
GENERATED = f"{TOOLS}/generated.tar"
"""What preparation added to the tree and the home folder."""

USER_ID = 10001

CONTENTS = f"""cd / && set --
for folder in {TREE[1:]} {HOME[1:]}; do
    for entry in $folder/* $folder/.[!.]* $folder/..?*; do
        if [ -e "$entry" ] || [ -L "$entry" ]; then set -- "$@" "$entry"; fi
    done
done"""
"""Shell code that puts all that the tree and the home folder hold in "$@", for any `tar`."""


def script(command: str, folder: str, env: Mapping[str, str], path: Sequence[str] = ()) -> str:
    """Return a shell script that runs a command in a folder of the tree."""
    variables = {"HOME": HOME, "LANG": "C.UTF-8", **env}
    lines = [f"export {name}={shlex.quote(value)}" for name, value in variables.items()]
    if path:
        lines.append(f'export PATH={shlex.quote(":".join(path))}:"$PATH"')
    return "\n".join([*lines, f"cd {shlex.quote(in_tree(folder))} || exit", command])


def in_tree(path: str) -> str:
    """Return where a path from the top of the repository is in a container."""
    return f"{TREE}/{path}".rstrip("/")
