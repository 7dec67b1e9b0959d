"""Any other project: the configuration gives a command that writes JUnit XML."""

import re
import shlex
from collections.abc import Sequence
from functools import partial

from patchwarden.errors import InvalidInput
from patchwarden.languages.base import Language
from patchwarden.languages.generic.junit import cases_in
from patchwarden.languages.places import EXCHANGE, REPORT
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Recipe
from patchwarden.languages.suite import SuiteCommand, conclude
from patchwarden.records.settings.environment import EnvironmentSettings
from patchwarden.records.suite import Selection, SuiteRun

# A report that came with the tree is removed first. No XML holds a NUL, so that joins several.
_SCRIPT = f"""for file in {{reports}}; do [ -d "$file" ] || rm -f -- "$file"; done
sh {EXCHANGE}/command
status=$?
rm -rf {REPORT}
for file in {{reports}}; do
    if [ -f "$file" ] && [ ! -L "$file" ]; then (cat -- "$file"; printf '\\0') >>{REPORT}; fi
done
exit $status
"""


def detect(
    others: Sequence[Language], project: ProjectFolder, settings: EnvironmentSettings
) -> Recipe | None:
    if not settings.command:
        return None
    if not settings.report:
        raise InvalidInput(
            "environment.command is set, but environment.report is not.",
            "Name the file, or the folder of files, where the command writes JUnit XML.",
        )
    own = Recipe(
        ecosystem="custom",
        runner="junit",
        command=settings.command,
        options={"report": settings.report},
    )
    if settings.image or settings.dockerfile:
        return own
    marked = (other for other in others if project.files.keys() & set(other.markers))
    prepared = next(filter(None, (other.detect(project, settings) for other in marked)), own)
    return prepared.model_copy(update=own.model_dump(exclude_unset=True))


def suite_command(recipe: Recipe, project: ProjectFolder, selection: Selection) -> SuiteCommand:
    """The whole command runs, whatever the selection."""
    parts = re.split(r"(\*)", recipe.options["report"])
    report = "".join(part if part == "*" else shlex.quote(part) for part in parts)
    return SuiteCommand(
        command=_SCRIPT.format(reports=f"{report} {report}/*.xml"),
        files={f"{EXCHANGE}/command": recipe.command.encode()},
        read=partial(read, project, selection),
    )


def read(project: ProjectFolder, selection: Selection, report: bytes, exit_code: int) -> SuiteRun:
    documents = report.removesuffix(b"\0").split(b"\0")
    cases = [case for document in documents for case in cases_in(document, project)]
    run = conclude(cases, [], exit_code, {}, not selection.canaries)
    wanted = set(selection.ids)
    chosen = tuple(case for case in run.cases if not wanted or case.id in wanted)
    return run.model_copy(update={"cases": chosen})
