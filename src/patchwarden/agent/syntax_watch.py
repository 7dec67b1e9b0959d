"""Telling a model at once that its write broke a file, which it cannot find out by running it.

The controller does the parsing, so both workers say the same.
"""

from patchwarden.agent.workspace import Workspace
from patchwarden.languages.syntax import ParseLimit
from patchwarden.languages.table import syntax_error


class SyntaxWatch:
    """Follows the writes of one conversation."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._is_broken: dict[str, bool] = {}
        """For each file that has been seen without an error."""

    def remark_on(self, written: str) -> str | None:
        """Return what to add to a write's result. An error that the file came with is no news."""
        if (path := self._workspace.locate(written)) is None:
            return None
        try:
            error = syntax_error(path, (self._workspace.root / path).read_bytes())
            is_judged = path in self._is_broken or not error
            if not is_judged and syntax_error(path, self._workspace.original(path)):
                return None
        except ParseLimit:
            return None
        was_broken, self._is_broken[path] = self._is_broken.get(path), bool(error)
        if not error:
            return "The syntax error is gone." if was_broken else None
        leaves = "still has" if was_broken else "now has"
        return f"The file is saved, but {leaves} a syntax error at line {error.line}: {error.what}."
