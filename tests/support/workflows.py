"""Small workflows and compose files, written as JSON, which is YAML too."""

import json

CI = ".github/workflows/ci.yml"
POSTGRES = {
    "image": "postgres:16",
    "env": {"POSTGRES_PASSWORD": "pw"},
    "ports": ["5433:5432"],
    "options": '--health-cmd "pg_isready -U postgres" --health-retries 5',
}


def job(*steps, **keys):
    return {"steps": [step if isinstance(step, dict) else {"run": step} for step in steps], **keys}


def workflow(*steps, on="pull_request", others=None, **keys):
    return {CI: json.dumps({"on": on, "jobs": {**(others or {}), "test": job(*steps, **keys)}})}


def compose(name="compose.yml", **services):
    return {name: json.dumps({"services": services})}
