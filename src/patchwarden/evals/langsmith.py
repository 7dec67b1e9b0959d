"""Uploading an evaluation to LangSmith. Only names and figures go: no prompt, code or evidence."""

import uuid
from collections.abc import Mapping
from datetime import timedelta

import requests
from pydantic import JsonValue

from patchwarden.errors import InvalidInput, PatchwardenError
from patchwarden.evals.results import Evaluation
from patchwarden.records.evaluation import Score

_ENDPOINT = "https://api.smith.langchain.com"
_SECONDS = 60
_REMEDY = "The scores are safe on disk. Check LANGSMITH_API_KEY and LANGSMITH_ENDPOINT."


class UploadError(PatchwardenError):
    """LangSmith did not take the scores."""

    rule = "upload-error"


def upload(evaluation: Evaluation, environ: Mapping[str, str]) -> None:
    """Send the scored cases as one experiment."""
    if not (key := environ.get("LANGSMITH_API_KEY", "").strip()):
        raise InvalidInput("--langsmith needs a key.", "Set LANGSMITH_API_KEY.")
    if not evaluation.scored:
        raise InvalidInput("There is no score to upload.", "Run the evaluation again.")
    root = (environ.get("LANGSMITH_ENDPOINT") or _ENDPOINT).rstrip("/").removesuffix("/api/v1")
    headers = {"x-api-key": key}
    if workspace := environ.get("LANGSMITH_WORKSPACE_ID"):
        headers["x-tenant-id"] = workspace
    try:
        # The SDK has no method for this. A redirect would carry the key to another host.
        reply = requests.post(
            f"{root}/api/v1/datasets/upload-experiment",
            json=_experiment(evaluation),
            headers=headers,
            timeout=_SECONDS,
            allow_redirects=False,
        )
    except (requests.RequestException, UnicodeError) as error:
        raise UploadError(f"LangSmith gave no answer: {type(error).__name__}.", _REMEDY) from error
    if reply.status_code not in range(200, 300):
        raise UploadError(f"LangSmith answered HTTP {reply.status_code}.", _REMEDY)


def _experiment(evaluation: Evaluation) -> dict[str, JsonValue]:
    setup, data_set = evaluation.setup, evaluation.setup.data_set
    scores = [evaluation.scores[case] for case in evaluation.scored]
    started = min(score.started for score in scores)
    return {
        "experiment_name": f"{setup.model} {started:%Y-%m-%d %H:%M:%S}",
        "experiment_start_time": started.isoformat(),
        "experiment_end_time": max(map(_ended, scores)),
        "experiment_metadata": setup.model_dump(mode="json", exclude={"data_set"}),
        "dataset_name": f"patchwarden-{data_set.name}-{data_set.version}-{data_set.digest[:8]}",
        "summary_experiment_scores": _feedback(evaluation.means()),
        "results": [_row(score) for score in scores],
    }


def _row(score: Score) -> JsonValue:
    # The same id in each upload lets LangSmith line up two experiments.
    name = f"{score.setup.data_set.digest}/{score.case}"
    return {
        "row_id": str(uuid.uuid5(uuid.NAMESPACE_OID, name)),
        "inputs": {"case": score.case},
        "actual_outputs": {"outcome": score.outcome, **score.usage.model_dump(mode="json")},
        "evaluation_scores": _feedback(score.values),
        "start_time": score.started.isoformat(),
        "end_time": _ended(score),
    }


def _feedback(values: Mapping[str, float]) -> JsonValue:
    return [{"key": name, "score": round(value, 4)} for name, value in values.items()]


def _ended(score: Score) -> str:
    return (score.started + timedelta(seconds=score.seconds)).isoformat()
