"""What every effect of one run shares."""

import tempfile
import uuid
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from patchwarden.host.deadline import Deadline
from patchwarden.host.secrets import Secrets

IntentKind = Literal["folder", "process", "container", "remote"]

OWNER_LABEL = "dev.patchwarden.owner"
"""The label, set to `Scope.owner`, by which cleanup knows a container for this run's."""


@dataclass(frozen=True)
class Scope:
    """A run's owner mark, folders, deadline and secrets, for whatever starts something."""

    owner: str
    """A random name that marks each process, container and folder as this run's."""
    scratch: Path
    """Private to the run, and removed when it ends."""
    cache: Path
    """Shared between runs, which may be running now."""
    deadline: Deadline
    secrets: Secrets
    intend: Callable[[IntentKind, str], None]
    """Puts an intent on disk. Call it before the effect, so that a crash leaves nothing unknown."""
    report: Callable[[str], None]
    """Shows one line of progress."""

    def announce(self, kind: IntentKind, purpose: str) -> str:
        """Record the intent to start a process or a container, and return its unique name."""
        name = f"patchwarden-{self.owner[:12]}-{purpose}-{uuid.uuid4().hex[:8]}"
        self.intend(kind, name)
        return name

    def folder(self, purpose: str) -> Path:
        """Make an empty folder that lasts no longer than the run."""
        return Path(tempfile.mkdtemp(prefix=f"{purpose}-", dir=self.scratch))

    def branch(self) -> "Scope":
        """Return a scope for work on the side, whose deadline can be cancelled alone."""
        return replace(self, deadline=self.deadline.child())
