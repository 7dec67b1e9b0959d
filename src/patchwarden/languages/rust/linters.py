"""Clippy and rustfmt."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from patchwarden.languages.linters import Call, Complaint, Linter, Linting, Tool
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Recipe
from patchwarden.languages.rust.detect import KEEP
from patchwarden.languages.rust.toolchain import component

_DIAGNOSTIC = re.compile(r"(?m)^((?:warning|error)(?:\[\w+\])?: .*)\n *--> (.+):(\d{1,9}):\d+$")


def _diagnostics(output: str) -> Iterator[Complaint]:
    for message, path, line in _DIAGNOSTIC.findall(output):
        yield Complaint(path, int(line), message)


_CLIPPY = Linter(
    name="clippy",
    command="cargo clippy",
    suffixes=(".rs",),
    modes="--fix --allow-dirty --allow-staged --message-format --color --locked --frozen",
    with_value="--message-format --color --features -F -p --target -D -W -A",
    passes_on=True,
    read=_diagnostics,
    # CI often turns its warnings into errors by a variable.
    codes=(0, 101),
    whole=True,
    hooks="clippy cargo-clippy",
    settings="clippy.toml .clippy.toml Cargo.toml:lints.clippy",
    always=True,
)
_RUSTFMT = Linter(
    name="rustfmt",
    command="cargo fmt",
    suffixes=(".rs",),
    check="--check",
    fix="--quiet",
    modes="--check --quiet -q --emit --color",
    with_value="--emit --color",
    passes_on=True,
    read=None,
    whole=True,
    hooks="fmt cargo-fmt rustfmt",
    settings="rustfmt.toml .rustfmt.toml",
    always=True,
)


def _unfold(project: ProjectFolder, call: Call) -> Sequence[Call] | None:
    """The image has one toolchain. A nightly rustfmt formats in another way, and is not run."""
    if call.program == "cargo" and re.match(r"\+(?!nightly)", "".join(call.arguments[:1])):
        return [replace(call, words=("cargo", *call.words[2:]))]
    if call.program == "cargo" and call.words[-2:] == ("--", "--check"):
        return [replace(call, words=call.words[:-2])]
    return None


def _tool(project: ProjectFolder, recipe: Recipe, linter: Linter, call: Call) -> Tool:
    if linter is _RUSTFMT:
        return Tool((component("rustfmt"),))
    # Checking the dependencies takes longest. Other options only make it check them again.
    wide = [w for w in call.arguments if w in ("--workspace", "--all", "--all-features")]
    warm = " ".join(("cargo clippy --all-targets", *wide))
    return Tool((component("clippy"), f"{warm}; {KEEP}"))


LINTING = Linting((_CLIPPY, _RUSTFMT), _tool, _unfold)
