"""Drafted settings as TOML, with a word on where each came from."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from patchwarden.ci.draft import Draft
from patchwarden.ci.services import Found
from patchwarden.languages.recipe import Recipe

_HEAD = "# Drafted by `patchwarden init`, which ran the tests with these settings."


@dataclass(frozen=True)
class Choice:
    """A draft for one project, with one of its migration commands or none."""

    recipe: Recipe
    draft: Draft
    migrate: str = ""


def render(choices: Sequence[Choice], projects: Sequence[Recipe]) -> str:
    """Return the text of a configuration. `projects` are all that the repository has."""
    services = {e.service.name: e for choice in choices[::-1] for e in choice.draft.services}
    blocks = [*(_project(c, projects) for c in choices), *map(_service, services.values())]
    return "\n\n".join([_HEAD, *("\n".join(block) for block in blocks)]) + "\n"


def _project(choice: Choice, projects: Sequence[Recipe]) -> Iterator[str]:
    recipe, draft = choice.recipe, choice.draft
    yield _comment(f"From {draft.source}.")
    if len(projects) == 1:
        yield "[environment]"
    else:
        yield "[[project]]"
        yield f"root = {_value(recipe.root or '.')}"
        if sum(each.root == recipe.root for each in projects) > 1:
            yield f"ecosystem = {_value(recipe.ecosystem)}"
        yield f"services = {_value([each.service.name for each in draft.services])}"
    if choice.migrate:
        yield f"migrate = {_value(choice.migrate)}  # run there before the tests"
    if draft.args:
        yield f"args = {_value(draft.args)}"
    yield from _variables(draft.env)


def _service(found: Found) -> Iterator[str]:
    yield _comment(f"From {found.source}.")
    yield "[[service]]"
    for key, value in found.service.model_dump(exclude_defaults=True, exclude={"env"}).items():
        yield f"{key} = {_value(value)}"
    yield from _variables(found.service.env)


def _variables(env: Mapping[str, str]) -> Iterator[str]:
    for name, value in env.items():
        key = name if re.fullmatch(r"[\w-]+", name, re.ASCII) else _value(name)
        yield f"env.{key} = {_value(value)}"


def _value(value: object) -> str:
    """JSON's strings, numbers and lists are TOML's too, but for one control character."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")


def _comment(text: str) -> str:
    return "# " + "".join(each if each.isprintable() else " " for each in text)
