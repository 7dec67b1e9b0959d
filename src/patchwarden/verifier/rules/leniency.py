"""What a person's change may hold that a model's may not. None of it is taken into the proof."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from patchwarden.config.settings import Limits
from patchwarden.records.finding import Severity

_ROOM = {"patch_kb": 16 * 1024, "patch_files": 2000}


@dataclass(frozen=True, eq=False)
class Leniency:
    """Rules go by their names."""

    set_aside: tuple[str, ...] = ()
    """Where one of these finds an error, the proof keeps the base's version of that file."""
    untestable: tuple[str, ...] = ()
    """The same, where one of these finds anything."""
    milder: Mapping[str, Severity] = field(default_factory=dict)
    """What each of these makes of a source file. Of a test or a document, it makes a note."""

    def limits(self, configured: Limits) -> Limits:
        """The default sizes suit a model's patch. Those that a maintainer has set bind everyone."""
        room = {key: size for key, size in _ROOM.items() if key not in configured.model_fields_set}
        return configured if self is STRICT else configured.model_copy(update=room)


STRICT = Leniency()
DEPENDENCY_UPDATE = Leniency(untestable=("dependency-change",))
ANY_CHANGE = Leniency(
    set_aside=(
        *("protected-path", "ci-config", "ownership-file", "git-control-file", "agent-guidance"),
        *("auto-loaded-file", "runner-config", "symlink", "submodule", "odd-path"),
    ),
    untestable=DEPENDENCY_UPDATE.untestable,
    milder={
        "binary-file": "warning",
        "dirty-checkout": "warning",
        "mode-change": "warning",
        "git-control-file": "note",
    },
)
