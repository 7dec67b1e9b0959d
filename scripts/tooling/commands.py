"""The scripts' own arguments, and the order of their steps."""

import argparse
import os
import subprocess

from . import launch
from .images import IMAGES, Image
from .installs import activate_virtualenv, activate_workflow_tools, provide_browser
from .system import ROOT, say

LINTERS = (("ruff", "check"), ("ruff", "format", "--check"), ("mypy",), ("lint-imports",))


def demo(arguments: list[str]) -> int:
    activate_virtualenv()
    command = ["patchwarden", "demo", *arguments]
    if {"--list", "--help"} & set(arguments):
        launch.become(command)
    # Where the image cannot be built, Patchwarden pulls its default one.
    return launch.with_engine(command, [IMAGES["python"]], advise=False)


def test(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="scripts/test",
        epilog="Other arguments go to pytest, which runs at the top of the checkout.",
        allow_abbrev=False,
    )
    extent = parser.add_mutually_exclusive_group()
    extent.add_argument("--quick", action="store_true", help="no engine, and no slow tests")
    extent.add_argument("--full-stack", action="store_true", help="also the heaviest examples")
    options, rest = parser.parse_known_args(arguments)
    activate_workflow_tools()
    activate_virtualenv()
    os.chdir(ROOT)
    # Hundreds of processes would each compile the checkout again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    pytest = ["pytest", "--numprocesses=auto"]
    if options.quick:
        launch.become([*pytest, "-m", "not engine and not slow", *rest])
    provide_browser()
    if options.full_stack:
        os.environ["TEST_FULL_STACK"] = "1"
    images = [image for image in IMAGES.values() if options.full_stack or not image.heavy]
    return launch.with_engine([*pytest, *rest], images)


def lint(arguments: list[str]) -> int:
    argparse.ArgumentParser(prog="scripts/lint").parse_args(arguments)
    activate_virtualenv()
    failed = [" ".join(linter) for linter in LINTERS if subprocess.call(linter, cwd=ROOT)]
    if failed:
        say(f"Failed: {', '.join(failed)}.")
    return 1 if failed else 0


def with_engine(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="scripts/with-engine", allow_abbrev=False)
    parser.add_argument(
        "--images",
        type=_images,
        default=[image for image in IMAGES.values() if not image.heavy],
        metavar="NAME,...",
        help=f"the base images to have, of {','.join(IMAGES)} (default: all but gradle)",
    )
    parser.add_argument("command", nargs=argparse.REMAINDER)
    options = parser.parse_args(arguments)
    command = options.command[1:] if options.command[:1] == ["--"] else options.command
    if not command:
        parser.error("name the command to run")
    return launch.with_engine(command, options.images)


def _images(text: str) -> list[Image]:
    try:
        return [IMAGES[name] for name in text.split(",") if name]
    except KeyError as error:
        raise argparse.ArgumentTypeError(f"{error} is not one of {', '.join(IMAGES)}") from None
