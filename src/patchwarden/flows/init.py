"""Set a repository up. The one flow that writes to the checkout; it overwrites nothing."""

import json
from dataclasses import replace
from pathlib import Path
from string import Template

from patchwarden import __version__
from patchwarden.attempt.providers import parse_model
from patchwarden.errors import InvalidInput, Outcome, PreparationError
from patchwarden.flows.prepare import warm
from patchwarden.flows.project import open_project
from patchwarden.flows.session import Options, Session, conduct
from patchwarden.host.places import checkout_top
from patchwarden.records.finding import Finding
from patchwarden.records.result import Result
from patchwarden.records.settings.agent import AgentSettings
from patchwarden.records.settings.root import CONFIG_PATH

WORKFLOW_PATH = ".github/workflows/patchwarden.yml"

_STARTERS = Path(__file__).with_name("starters")
_USUAL_MODEL = "anthropic:claude-sonnet-4-5"


def init(options: Options) -> Result:
    top = checkout_top(options.repo) or options.repo
    # Here alone an uncommitted configuration counts, so that it can be tried before it is trusted.
    if options.config is None and (top / CONFIG_PATH).is_file():
        options = replace(options, config=top / CONFIG_PATH)

    def flow(session: Session) -> Outcome:
        project = open_project(session)
        if not (top / ".git").exists():
            raise InvalidInput(
                f"{top} is a bare repository, with no place for a workflow.",
                "Point --repo at a clone of it.",
            )
        workflow = workflow_for(project.settings.agent.model or _USUAL_MODEL)
        try:
            warm(session, project)
        except PreparationError:
            if options.config is None:
                _write(session, top, CONFIG_PATH, (_STARTERS / "patchwarden.toml").read_text())
            raise
        root = session.details["root"]
        if root and project.repository.prefix and project.settings.environment.root is None:
            # --repo chose the project, and a workflow has no such option.
            text = f"[environment]\nroot = {json.dumps(root, ensure_ascii=False)}\n"
            _write(session, top, CONFIG_PATH, text)
        _write(session, top, WORKFLOW_PATH, workflow)
        return "done"

    return conduct("init", options, flow)


def workflow_for(model: str) -> str:
    provider, _ = parse_model(AgentSettings(model=model))
    if provider is None:
        raise InvalidInput("A workflow cannot use a scripted model.", "Name a provider's model.")
    text = (_STARTERS / "workflow.yml").read_text()
    if not provider.keys:
        text = text[: text.index("    secrets:")]
    key = provider.keys[0] if provider.keys else ""
    return Template(text).safe_substitute(version=__version__, model=model, key=key)


def _write(session: Session, top: Path, name: str, text: str) -> None:
    path = top / name
    if path.exists() or path.is_symlink():
        same = path.is_file() and path.read_text(errors="replace") == text
        message = f"{name} is already there, and was left as it is."
        remedy = "" if same else f"A new one would read:\n{text}"
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        message, remedy = f"Wrote {name}.", "Read it, and commit it."
        if name == WORKFLOW_PATH:
            remedy = (
                "Commit it, add the secret that it names, and let Actions create pull requests "
                "(Settings > Actions > General). Then label an issue `patchwarden`."
            )
    session.findings.append(
        Finding(rule="init", severity="note", message=message, path=name, remedy=remedy)
    )
