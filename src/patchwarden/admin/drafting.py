"""Trying the settings that a project's CI suggests. A draft is kept only if more tests pass."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from patchwarden.admin.draft_text import Choice, render
from patchwarden.ci.compose import unreadable
from patchwarden.ci.draft import Draft, drafts
from patchwarden.config.load import validate
from patchwarden.config.settings import Settings
from patchwarden.errors import InvalidInput, PreparationError, Unprovable
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Recipe
from patchwarden.project import Project
from patchwarden.records.finding import Finding, Severity
from patchwarden.runs.context import RunContext
from patchwarden.runs.store import BASELINES
from patchwarden.sandbox.container_runner import open_runner
from patchwarden.sandbox.engine import Engine
from patchwarden.sandbox.images import named_image
from patchwarden.sandbox.plan import plan_projects
from patchwarden.sandbox.services import ServiceFailed
from patchwarden.verifier.checks.baseline import require_usable, run_baseline
from patchwarden.verifier.ci_trial import open_fitting

_SHOWN = 600


@dataclass(frozen=True)
class Drafted:
    """Settings that were proved, and the project with them in force."""

    text: str
    project: Project


def draft_settings(run: RunContext, project: Project) -> Drafted | None:
    """Return what makes more tests pass, for the projects that have no services yet."""
    top = ProjectFolder(project.repository, project.base, "")
    recipes = plan_projects(project.repository, project.base, project.settings).recipes
    run.note(
        Finding(rule="init", severity="note", message=f"{path} is not valid YAML, and is not read.")
        for path in unreadable(top)[:5]
    )
    trials = _Trials(run, project, recipes)
    for recipe in recipes:
        if not (recipe.services or recipe.migrate):
            trials.choose(recipe, drafts(top, recipe))
    return trials.drafted(trials.kept) if trials.kept else None


def passing(run: RunContext, project: Project, label: str) -> int:
    """Count the tests that pass in one project. The baseline is kept for the runs to come."""
    recipes = plan_projects(project.repository, project.base, project.settings).recipes
    recipe = next(each for each in recipes if each.label == label)
    runner = open_fitting(run, project, recipe, open_runner).result().runner
    baseline = run_baseline(runner, project, run.scope.cache / BASELINES)
    return len(require_usable(baseline).ids("passed"))


def require_image(run: RunContext, name: str) -> None:
    """Pull a service's image now, so that one which cannot be had costs only that service."""
    named_image(Engine.connect(), name, True, run.scope.deadline)


class _Trials:
    def __init__(self, run: RunContext, project: Project, recipes: Sequence[Recipe]) -> None:
        self._run = run
        self._project = project
        self._recipes = recipes
        self._left_out: dict[str, str] = {}
        self.kept: list[Choice] = []

    def choose(self, recipe: Recipe, candidates: Sequence[Draft]) -> None:
        """Keep the first draft that does better than none."""
        before = self._before(recipe) if candidates else 0
        for draft in candidates:
            self._run.scope.report(f"Trying the settings of {draft.source}")
            self._left_out.clear()
            choice, after, why = self._best(recipe, self._obtainable(draft))
            for name, reason in self._left_out.items():
                self._note("warning", f"The service {name} was left out. {reason}")
            if after > before:
                self.kept.append(choice)
                told = f"With the settings of {draft.source}, {after} tests pass"
                self._note("note", f"{told} in {recipe.label}. Without them, {before} do.")
                return
            why = why or f"{after} tests pass with them, and {before} without."
            self._note("note", f"The settings of {draft.source} were tried, and not kept. {why}")

    def drafted(self, choices: Sequence[Choice]) -> Drafted:
        text, project = render(choices, self._recipes), self._project
        settings = _with(project.settings, tomllib.loads(text))
        configuration = replace(project.configuration, settings=settings)
        return Drafted(text, replace(project, configuration=configuration))

    def _before(self, recipe: Recipe) -> int:
        try:
            return passing(self._run, self._project, recipe.label)
        except (PreparationError, Unprovable):
            return 0

    def _obtainable(self, draft: Draft) -> Draft:
        for each in draft.services:
            try:
                require_image(self._run, each.service.image or "")
            except PreparationError as error:
                self._left_out[each.service.name] = error.message[:_SHOWN]
                draft = draft.without(each.service.name)
        return draft

    def _best(self, recipe: Recipe, draft: Draft) -> tuple[Choice, int, str]:
        """Go on without a service that does not start, or a migration that does not run."""
        commands, why = [*draft.migrations, ""], ""
        while commands:
            choice = Choice(recipe, draft, commands[0])
            try:
                project = self.drafted([*self.kept, choice]).project
                return choice, passing(self._run, project, recipe.label), ""
            except (PreparationError, Unprovable, InvalidInput) as error:
                why = why or error.message[:_SHOWN]
                if isinstance(error, ServiceFailed) and draft.without(error.service) != draft:
                    self._left_out[error.service] = error.message[:_SHOWN]
                    draft = draft.without(error.service)
                elif failed := commands.pop(0):
                    self._run.scope.report(f"`{failed}` did not do. {error.message[:_SHOWN]}")
        return Choice(recipe, draft), 0, why

    def _note(self, severity: Severity, message: str) -> None:
        self._run.note([Finding(rule="init", severity=severity, message=message)])


def _with(settings: Settings, drafted: dict[str, Any]) -> Settings:
    """Lay the user's own settings over the drafted ones."""

    def both(ours: dict[str, Any], theirs: dict[str, Any]) -> dict[str, Any]:
        return ours | theirs | {"env": ours.get("env", {}) | theirs.get("env", {})}

    own = settings.model_dump(exclude_defaults=True)
    projects, taken = list(own.get("project", ())), {each.name for each in settings.service}
    for new in drafted.get("project", ()):
        same = [each for each in own.get("project", ()) if each["root"] == new["root"]][:1]
        projects = [*(e for e in projects if e not in same), both(new, same[0] if same else {})]
    services = [each for each in drafted.get("service", ()) if each["name"] not in taken]
    merged = own | {
        "environment": both(drafted.get("environment", {}), own.get("environment", {})),
        "project": projects,
        "service": [*own.get("service", ()), *services],
    }
    return validate(Settings, merged, "The drafted settings")
