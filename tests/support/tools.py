"""Programs that tests run. scripts/test provides act, actionlint, uv and zizmor."""

import os
import shutil

import pytest

FULL_STACK = pytest.mark.skipif(
    os.environ.get("TEST_FULL_STACK") != "1", reason="needs --full-stack"
)
"""Marks a test that is too heavy for every run of CI, and is run before a release."""


def require(name):
    """Return the program's path. Without it a test is skipped, but in CI it fails."""
    if path := shutil.which(name):
        return path
    stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    return stop(f"{name} is not on PATH. Install it, or run the tests with scripts/test.")
