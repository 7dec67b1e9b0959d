"""What the terminal says after a run that verified nothing."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from patchwarden.host.files import checkout_top
from patchwarden.records.attempt import Unverified
from patchwarden.records.result import Result
from patchwarden.runs.context import Options


def next_steps(result: Result, options: Options) -> Iterator[str]:
    """Give the model's explanation, and the commands that take up its best patch."""
    kept = result.details.get("unverified")
    miss = Unverified.model_validate(kept) if kept else None
    reason = result.details.get("reason")
    is_ours = any(finding.message == reason for finding in result.findings)
    if reason and not is_ours and not (miss and miss.summary == reason):
        yield f"The model says: {reason}"
    if not miss:
        return
    if miss.summary:
        yield f"The model says of attempt {miss.attempt}: {miss.summary}"
    # In a subfolder, `git apply` would silently leave out the files above it.
    top = str(checkout_top(options.repo) or options.repo)
    yield f"To finish that patch by hand, on commit {miss.commit[:12]}:"
    yield f"  {shlex.join(['git', '-C', top, 'apply', str(Path(result.run or '', miss.FILE))])}"
    if not miss.kind:
        yield "Mend it, and run the tests that were failing."
        return
    given = {"repo": options.repo, "config": options.config, "probes": options.probes}
    same = (word for name, path in given.items() if path for word in (f"--{name}", str(path)))
    yield "Mend it, and prove it:"
    yield f"  {shlex.join(['patchwarden', 'check', '--worktree', '--kind', miss.kind, *same])}"
