"""Putting a model to work for a run."""

import os
from pathlib import Path

from patchwarden.attempt.agent import Agent
from patchwarden.attempt.providers import check_model
from patchwarden.project import Project
from patchwarden.records.attempt import ToolCall
from patchwarden.records.result import Spending
from patchwarden.runs.context import RunContext


def create_agent(run: RunContext, project: Project) -> Agent:
    """Return the run's agent, whose every tool call and cent goes into the record."""

    def record(worker: str, call: ToolCall) -> None:
        run.log.append("tool-call", {"worker": worker, **call.model_dump(mode="json")})

    check_model(project.settings.agent, os.environ)
    agent = Agent(run.scope, project.repository, project.settings, record)
    # A script is named by a path, which is no business of a pull request's.
    provider, _, name = (project.settings.agent.model or "").partition(":")
    model = f"{provider}:{Path(name).name if provider == 'scripted' else name}"

    @run.on_exit.callback
    def account() -> None:
        run.log.append("spending", Spending(model=model, usage=agent.usage, notes=agent.notes))

    return agent
