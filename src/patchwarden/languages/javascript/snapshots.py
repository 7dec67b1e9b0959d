"""The snapshots of Jest and Vitest, in files of their own or inline."""

from dataclasses import replace

from patchwarden.languages.javascript.command import options, suite_command
from patchwarden.languages.javascript.runners import RunnerCall
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Recipe
from patchwarden.languages.suite import EditScript
from patchwarden.records.suite import Selection

_UPDATE = {"jest": "--updateSnapshot=true", "vitest": "--update"}


def snapshot_script(
    recipe: Recipe, project: ProjectFolder, selection: Selection
) -> EditScript | None:
    """Run the selection as a proof would, but with the flag that writes snapshots."""
    suites = [RunnerCall.model_validate_json(text) for text in recipe.options.values()]
    if not (updating := [_updating(suite) for suite in suites if suite.runner in _UPDATE]):
        return None
    # The canaries would write into the tree.
    plain = selection.model_copy(update={"canaries": False})
    suite = suite_command(recipe.model_copy(update={"options": options(updating)}), project, plain)
    # A test that also fails for another reason is for the proof to report.
    return EditScript(f"({suite.command}) || true", suite.files)


def _updating(suite: RunnerCall) -> RunnerCall:
    step = replace(suite.step, words=(*suite.step.words, _UPDATE[suite.runner]))
    return suite.model_copy(update={"step": step})
