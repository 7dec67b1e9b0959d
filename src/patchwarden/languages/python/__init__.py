"""Python projects, tested with pytest."""

from patchwarden.languages.base import Language
from patchwarden.languages.python.command import suite_command
from patchwarden.languages.python.detect import MARKERS, detect

PYTHON = Language(
    name="python",
    markers=MARKERS,
    detect=detect,
    suite_command=suite_command,
)
