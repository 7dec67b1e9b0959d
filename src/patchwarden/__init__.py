"""Patchwarden: the model proposes, the controller decides.

The names in `__all__` are the whole Python interface. Every module is internal.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from patchwarden.api import (
        Finding,
        Result,
        Usage,
        approval_graph,
        backtest,
        check,
        fix,
        reproduce,
        verify,
    )

__version__ = "0.1.0"
__all__ = [
    "Finding",
    "Result",
    "Usage",
    "approval_graph",
    "backtest",
    "check",
    "fix",
    "reproduce",
    "verify",
]


def __getattr__(name: str) -> object:
    # On first use, so that `--help`, a skipped event and the worker load none of it.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from patchwarden import api

    return getattr(api, name)
