"""Choosing the base image."""

import os

from patchwarden.environment.recipe import Recipe, Toolchain
from patchwarden.errors import InvalidInput, PreparationError
from patchwarden.host.deadline import Deadline
from patchwarden.host.engine import Engine, Image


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
    at_hand = engine.tags()
    for version in toolchain.versions:
        for name in _names(toolchain, version):
            if name in at_hand and (image := engine.image(name)):
                return image
    public = toolchain.public.format(version=toolchain.versions[0])
    if pull and may_pull():
        return engine.pull(public, deadline or Deadline())
    raise PreparationError(
        f"The project needs {toolchain.language} {' or '.join(toolchain.versions)}. "
        "The engine has no such image, and pulling is off.",
        f"Run `docker pull {public}`, or name another image in environment.image.",
    )


def named_image(engine: Engine, name: str, pull: bool, deadline: Deadline | None = None) -> Image:
    if image := engine.image(name):
        return image
    if pull and may_pull():
        return engine.pull(name, deadline or Deadline())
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
    return local, toolchain.public.format(version=version)
