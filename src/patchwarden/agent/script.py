"""The file behind `scripted:FILE`: for each role, the turns of each of its attempts."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Self

from pydantic import JsonValue, TypeAdapter, ValidationError, model_validator

from patchwarden.errors import InvalidInput
from patchwarden.host.text import read_text
from patchwarden.protocol import Call, Turn

_LIMIT_KB = 16384
_ROLES = ("fixer", "examiner", "diagnoser", "critic", "proposer", "reviewer", "planner")
_SHAPE = 'Write {"fixer": [[{"tool": "ls", "args": {"path": "/"}}, {"say": "Done."}]]}.'


class _Step(Turn):
    """A turn as a person writes it, which may hold a single call inline."""

    tool: str | None = None
    args: dict[str, JsonValue] | str = {}  # noqa: RUF012

    @model_validator(mode="after")
    def _args_have_a_tool(self) -> Self:
        if self.args and self.tool is None:
            raise ValueError('"args" needs a "tool"')
        return self


Scripts = Mapping[str, Sequence[tuple[Turn, ...]]]


def load_script(path: Path) -> Scripts:
    """Read a script's file, and say where it is malformed."""
    text = read_text(path, "script", _LIMIT_KB)
    try:
        roles = TypeAdapter(dict[str, list[list[_Step]]]).validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "its top"
        raise InvalidInput(
            f"The script {path} is malformed at {place}: {first['msg']}.", _SHAPE
        ) from error
    if unknown := roles.keys() - _ROLES:
        raise InvalidInput(
            f"The script {path} has the role {min(unknown)!r}, which nothing plays.",
            f"The roles are: {', '.join(_ROLES)}.",
        )
    return {role: [tuple(_turns(steps)) for steps in attempts] for role, attempts in roles.items()}


def turns_for(scripts: Scripts, role: str, number: int) -> tuple[Turn, ...]:
    """Return an attempt's turns. The last attempt stands for all later ones."""
    attempts = scripts.get(role)
    return attempts[min(number, len(attempts)) - 1] if attempts else ()


def _turns(steps: list[_Step]) -> Iterator[Turn]:
    pause = 0.0
    for step in steps:
        pause += step.sleep
        # A step that only sleeps delays the next reply; it is not a reply of its own.
        if step.model_fields_set != {"sleep"}:
            inline = () if step.tool is None else (Call(tool=step.tool, args=step.args),)
            calls = (*inline, *step.calls)
            yield Turn(
                say=step.say, calls=calls, truncated=step.truncated, sleep=pause, exit=step.exit
            )
            pause = 0
    if pause:
        yield Turn(sleep=pause)
