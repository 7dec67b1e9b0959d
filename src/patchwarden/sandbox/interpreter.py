"""Which Python, Node or Go the tests run on, as far as is known before the image is prepared."""

import re

from patchwarden.errors import PreparationError
from patchwarden.languages.recipe import Recipe
from patchwarden.sandbox.engine import Engine, Image
from patchwarden.sandbox.images import base_image, stated_version


def interpreter_of(recipe: Recipe) -> str:
    """Until a project's runner has been opened, its base image may not be at hand."""
    try:
        return describe(recipe, base_image(Engine.connect(), recipe, pull=False))
    except PreparationError:
        return describe(recipe, None)


def describe(recipe: Recipe, image: Image | None) -> str:
    """Return words for a model, or none. Of a Dockerfile's image nothing is known yet."""
    toolchain, lines = recipe.toolchain, []
    if image:
        tag = None if recipe.image else re.search(r":([\d.]+)", image.name)
        version = toolchain and (stated_version(toolchain, image) or (tag and tag[1]))
        runs_on = f"{toolchain.language} {version}" if toolchain and version else image.name
        lines.append(f"The tests run on: {runs_on}")
    if toolchain and toolchain.constraint:
        lines.append(f"The project supports: {toolchain.language} {toolchain.constraint}")
    return "\n".join(lines)
