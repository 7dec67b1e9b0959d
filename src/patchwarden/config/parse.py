"""From TOML text to checked settings, with errors that a person can act on."""

import difflib
import json
import typing
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from patchwarden.errors import InvalidInput
from patchwarden.host.text import load_toml
from patchwarden.records.base import Record

R = TypeVar("R", bound=Record)

_PASTED = {
    "```": "Remove the Markdown fence around it.",
    "\xa0": "It holds a no-break space; use a plain one.",
    "\u201c": "It holds curly quotes; use straight ones.",
}


def parse_toml(text: str, source: str) -> dict[str, Any]:
    try:
        return load_toml(text)
    except ValueError as error:
        # The line itself is not quoted: it may hold a probe's answer.
        remedy = next((hint for sign, hint in _PASTED.items() if sign in text), "Mend it there.")
        raise InvalidInput(f"{source} is not valid TOML: {error}.", remedy) from error


def validate(model: type[R], data: Mapping[str, Any], source: str) -> R:
    """Check types strictly, so that `memory_mb = true` is an error and not one megabyte."""
    try:
        # By way of JSON, where strict mode still takes a list for a tuple.
        return model.model_validate_json(json.dumps(data, default=str), strict=True)
    except ValidationError as error:
        problems = error.errors()
        # A misspelt key also shows as a missing one; the spelling is what to report.
        problem = next((p for p in problems if p["type"] == "extra_forbidden"), problems[0])
        message, remedy = _explain(model, problem)
        raise InvalidInput(f"{source}: {message}", remedy) from error
    except (RecursionError, ValueError) as error:
        raise InvalidInput(
            f"{source}: a value is nested too deeply, or is too long a number.", "Correct it."
        ) from error


def _explain(model: type[Record], problem: ErrorDetails) -> tuple[str, str]:
    where = problem["loc"]
    key = "".join(f"[{p + 1}]" if isinstance(p, int) else f".{p}" for p in where).lstrip(".")
    if problem["type"] == "missing":
        return f"{key} is missing.", "Add it."
    if problem["type"] != "extra_forbidden":
        said = problem["msg"].removeprefix("Value error, ")
        unquoted = problem["type"] in ("int_type", "float_type", "bool_type")
        quoted = unquoted and isinstance(problem["input"], str) and problem["input"].strip()
        remedy = "Write it without quotes." if quoted else "Correct that value."
        return f"{key}: {said[0].lower()}{said[1:]}.".removeprefix(": "), remedy
    name = str(where[-1]).lower().replace("-", "_")
    siblings = list(_table_at(model, where[:-1]).model_fields)
    homes = [
        table
        for table in model.model_fields
        if (inner := _table_at(model, [table])) is not model and name in inner.model_fields
    ]
    close = difflib.get_close_matches(name, siblings, n=1)
    if homes and name not in siblings:
        remedy = f"Did you mean {name} under [{homes[0]}]?"
    elif close:
        remedy = f"Did you mean {close[0]}?"
    else:
        remedy = f"The keys here are: {', '.join(siblings)}."
    return f"unknown key {key}.", remedy


def _table_at(model: type[Record], where: Sequence[str | int]) -> type[Record]:
    for part in where:
        if isinstance(part, str) and part in model.model_fields:
            annotation = model.model_fields[part].annotation
            for option in (annotation, *typing.get_args(annotation)):
                if isinstance(option, type) and issubclass(option, Record):
                    model = option
    return model
