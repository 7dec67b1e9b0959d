"""What the terminal says after a run that verified nothing."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from patchwarden.cli.reproduce import in_words
from patchwarden.host.files import checkout_top
from patchwarden.records.attempt import Unverified
from patchwarden.records.result import Result
from patchwarden.runs.context import Options


def explanation(result: Result) -> Iterator[str]:
    """Give the model's words on why it gave up, and on its best patch."""
    miss, reason = _miss(result), result.details.get("reason")
    is_ours = any(finding.message == reason for finding in result.findings)
    if reason and not is_ours and not (miss and miss.summary == reason):
        yield f"The model says: {reason}"
    if miss and miss.summary:
        yield f"The model says of attempt {miss.attempt}: {miss.summary}"


def next_steps(result: Result, options: Options) -> Iterator[str]:
    """Give the commands that take up the reproduction, and the best patch."""
    yield from in_words(result, options.repo)
    if not (miss := _miss(result)):
        return
    # In a subfolder, `git apply` would silently leave out the files above it.
    top = str(checkout_top(options.repo) or options.repo)
    why = f"was refused by {', '.join(miss.refused_by)}" if miss.refused_by else "had no verdict"
    yield f"Attempt {miss.attempt} {why}. To finish it by hand, on commit {miss.commit[:12]}:"
    yield f"  {shlex.join(['git', '-C', top, 'apply', str(Path(result.run or '', miss.FILE))])}"
    if not miss.kind:
        yield "Mend it, and run the tests that were failing."
        return
    given = {"repo": options.repo, "config": options.config, "probes": options.probes}
    same = (word for name, path in given.items() if path for word in (f"--{name}", str(path)))
    yield "Mend it, and prove it:"
    yield f"  {shlex.join(['patchwarden', 'check', '--worktree', '--kind', miss.kind, *same])}"


def _miss(result: Result) -> Unverified | None:
    kept = result.details.get("unverified")
    return Unverified.model_validate(kept) if kept else None
