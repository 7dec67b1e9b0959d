"""Choosing the base image."""

import os
import re

from patchwarden.errors import InvalidInput, PreparationError
from patchwarden.host.deadline import Deadline
from patchwarden.languages.recipe import Recipe, Toolchain, release
from patchwarden.sandbox.engine import Engine, Image
from patchwarden.sandbox.pull import pull_image

_VERSION = r"\d+(?:\.\d+){0,2}"


def may_pull() -> bool:
    value = os.environ.get("PATCHWARDEN_PULL") or "missing"
    if value not in ("missing", "never"):
        raise InvalidInput(f"PATCHWARDEN_PULL is {value!r}.", "Use `missing` or `never`.")
    return value == "missing"


def base_image(
    engine: Engine, recipe: Recipe, pull: bool, deadline: Deadline | None = None
) -> Image | None:
    """Return the image to prepare from, or None if a Dockerfile is to build it."""
    if recipe.dockerfile:
        return None
    if recipe.image:
        return named_image(engine, recipe.image, pull, deadline)
    toolchain = recipe.toolchain
    if toolchain is None:
        raise InvalidInput(
            "No base image is known for this project.",
            "Set environment.image or environment.dockerfile.",
        )
    for name in _at_hand(toolchain, engine.tags()):
        if (image := engine.image(name)) and _is_allowed(toolchain, image):
            return image
    public = toolchain.public_image(toolchain.versions[0])
    if pull and may_pull():
        return pull_image(engine, public, deadline or Deadline())
    raise PreparationError(
        f"The project needs {toolchain.language} {' or '.join(toolchain.versions)}. "
        "The engine has no such image, and pulling is off.",
        f"Run `docker pull {public}`, or name another image in environment.image.",
    )


def named_image(engine: Engine, name: str, pull: bool, deadline: Deadline | None = None) -> Image:
    if image := engine.image(name):
        return image
    if pull and may_pull():
        return pull_image(engine, name, deadline or Deadline())
    raise PreparationError(
        f"The engine has no image {name}, and pulling is off.", f"Run `docker pull {name}`."
    )


def unmet_preference(recipe: Recipe, image: Image) -> str | None:
    """Say so if the project asks for another version than the one at hand."""
    toolchain = recipe.toolchain
    if recipe.image or recipe.dockerfile or not toolchain or not toolchain.preferred:
        return None
    if image.name in _names(toolchain, toolchain.preferred):
        return None
    return f"The project prefers {toolchain.language} {toolchain.preferred}; using {image.name}."


def _names(toolchain: Toolchain, version: str) -> tuple[str, str]:
    local = f"patchwarden-base/{toolchain.language}:{version}"
    return local, toolchain.public_image(version)


def _at_hand(toolchain: Toolchain, tags: set[str]) -> list[str]:
    """Return the engine's images of this language that would do, best first."""
    found = {match[1] for tag in tags if (match := re.search(rf":({_VERSION})(-\w+)?$", tag))}
    series = min(version.count(".") for version in toolchain.versions)
    others = [v for v in found if v.count(".") >= series and toolchain.allows(v)]
    versions = (*toolchain.versions, *sorted(others, key=release, reverse=True))
    return [name for version in versions for name in _names(toolchain, version) if name in tags]


def _is_allowed(toolchain: Toolchain, image: Image) -> bool:
    """A copy that was pulled long ago may be too old. A public image says which release it is."""
    variable = f"{toolchain.public.partition(':')[0].upper()}_VERSION"
    stated = re.search(
        rf"^{variable}=({_VERSION})$", "\n".join(image.config.get("Env") or ()), re.M
    )
    return not stated or toolchain.allows(stated[1])
