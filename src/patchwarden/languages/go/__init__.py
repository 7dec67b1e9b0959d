"""Go modules."""

from patchwarden.languages.base import Language
from patchwarden.languages.go.command import suite_command
from patchwarden.languages.go.detect import MARKERS, detect

GO = Language(
    name="go",
    markers=MARKERS,
    detect=detect,
    suite_command=suite_command,
)
