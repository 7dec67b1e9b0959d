"""Putting a model to work for a run."""

import os
from pathlib import Path

from patchwarden.attempt.agent import Agent
from patchwarden.attempt.providers import check_model
from patchwarden.flows.project import Project
from patchwarden.flows.session import Session
from patchwarden.records.attempt import ToolCall


def hire(session: Session, project: Project) -> Agent:
    """Return the run's agent, whose every tool call and cent goes into the record."""

    def record(worker: str, call: ToolCall) -> None:
        session.log.append("tool-call", {"worker": worker, **call.model_dump(mode="json")})

    check_model(project.settings.agent, os.environ)
    agent = Agent(session.scope, project.repository, project.settings, record)
    # A script is named by a path, which is no business of a pull request's.
    provider, _, name = (project.settings.agent.model or "").partition(":")
    session.model = f"{provider}:{Path(name).name if provider == 'scripted' else name}"
    session.spending = lambda: (agent.usage, agent.notes)
    return agent
