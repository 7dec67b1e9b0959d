"""JavaScript and TypeScript projects."""

from patchwarden.languages.base import Language
from patchwarden.languages.javascript.command import suite_command
from patchwarden.languages.javascript.detect import detect
from patchwarden.languages.javascript.package import MANIFEST

JAVASCRIPT = Language(
    name="node",
    markers=(MANIFEST,),
    detect=detect,
    suite_command=suite_command,
)
