"""The kinds of work that a person can ask for. The Action reads them with nothing installed."""

from typing import Literal, TypeVar, get_args

from patchwarden.errors import InvalidInput

ModelKind = Literal["fix", "feature", "refactor", "docs"]
"""What a model can be asked to do."""

MODEL_KINDS: tuple[ModelKind, ...] = get_args(ModelKind)
CHECK_KINDS: tuple[str, ...] = (*MODEL_KINDS, "dependencies", "auto")
TESTED_KINDS = ("fix", "feature")
"""Those that are shown by a test that fails without the patch."""

K = TypeVar("K", bound=str)


def require_kind(name: object, offered: tuple[K, ...]) -> K:
    """Return the kind that was named, or raise `InvalidInput`."""
    for kind in offered:
        if kind == name:
            return kind
    why = "is only for `check`" if name in CHECK_KINDS else "does not exist"
    raise InvalidInput(f"The kind {name!r} {why}.", f"Use one of: {', '.join(offered)}.")
