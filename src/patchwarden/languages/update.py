"""How a patch's manifests and locks are read, and installed on top of the base's image.

A reader allows what it knows and refuses the rest. What it cannot see, such as a package's own
scripts, is switched off in the installer.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from pydantic import Field

from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Recipe
from patchwarden.records.base import Record

Inventory = Mapping[str, frozenset[str]]
"""The installed versions of each package."""


class NotInstallable(Exception):
    """Its text says why, as a clause that may follow "because"."""


@dataclass(frozen=True)
class Want:
    """One change to a dependency."""

    name: str
    text: str
    """For the reader: "attrs==25.1", or "the removal of attrs"."""
    is_met: Callable[[Inventory, Inventory], bool] = lambda before, after: True
    """Given what was installed and what is. By default, the installer fails unless it is met."""
    removed: bool = False
    is_checked: bool = False
    """`is_met` compares versions, so it also holds for a file that the installer never saw."""


@dataclass(frozen=True)
class Reading:
    """What a patch does to one manifest or lock."""

    wants: tuple[Want, ...] = ()
    other_keys: tuple[str, ...] = ()
    """The dotted keys that change besides. Unless all are mere metadata, nothing is installed."""
    left_out: tuple[str, ...] = ()
    """Changes that the installer is not shown, and so are not tested."""
    content: bytes | None = None
    """What the installer is shown, if that is not the patch's file as it is."""


class Update(Record):
    """Commands for a container of the base's image, which has a network.

    None may run code of a package that it installs, so the project's programs are not on the PATH.
    """

    commands: tuple[str, ...]
    first: tuple[str, ...] = ()
    """These run before anything is put back."""
    in_tree: bool = False
    """The packages lie in the tree, so what the base's preparation left there is put back."""
    inventory: str = "true"
    """Prints lines `package NAME VERSION`, with `script` after one that has an install script,
    and `origin ADDRESS` for each place that packages came from."""
    files: dict[str, str] = Field(default_factory=dict)
    env: dict[str, str] = Field(default_factory=dict)
    path: tuple[str, ...] = ()
    test_env: dict[str, str] = Field(default_factory=dict)
    """More variables for the tests."""


@dataclass(frozen=True)
class Updater:
    """A language's part in installing a patch's dependencies. Paths are from the top."""

    inputs: Callable[[ProjectFolder], set[str]]
    """Returns the files that the project's dependencies are installed from."""
    read: Callable[[str, str, str], Reading]
    """Given a path, the base's text and the patch's. Raises `NotInstallable`."""
    update: Callable[[Recipe, str, ProjectFolder, Sequence[Want]], Update]
    """Given the base's recipe, the command that installed it, and the project with the patch's
    manifests. Raises `NotInstallable`."""
    failures: Mapping[str, str] = field(default_factory=dict)
    """By a regex for the installer's output, what went wrong. The first match decides."""
    checks_own_versions: bool = False
    """The project's packages ask for one another's versions, so the installer must see those."""


CONFLICT = "the patch's versions conflict, or do not exist"


def differing_keys(old: object, new: object, key: str = "") -> Iterator[str]:
    """Yield the dotted keys at which two tables differ. An empty table is as good as none."""
    before, after = ({} if side is None else side for side in (old, new))
    if isinstance(before, dict) and isinstance(after, dict):
        for name in sorted({*before, *after}):
            # A dot inside a name must not make it pass for a nested key.
            step = name.replace(".", "/")
            yield from differing_keys(before.get(name), after.get(name), f"{key}{step}.")
    elif old != new:
        yield key.removesuffix(".")


def quoted(text: object) -> str:
    """Return a piece of the patch for a message."""
    return f"`{' '.join(str(text).split())[:120]}`"
