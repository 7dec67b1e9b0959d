"""Playing a data set through the ordinary flows, and scoring what their records show."""

import os
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from pydantic import JsonValue

from patchwarden import __version__
from patchwarden.agent.providers import check_model, parse_model
from patchwarden.config.load import load_configuration
from patchwarden.errors import Cancelled, InvalidInput, PatchwardenError
from patchwarden.evals import dataset, results
from patchwarden.evals.references import is_resolved, passes_after
from patchwarden.evals.results import Evaluation, compare
from patchwarden.evals.scores import Investigation, score_diagnosis, score_fix, score_reproduction
from patchwarden.records.attempt import ToolCall
from patchwarden.records.evaluation import CaseFile, Score, Setup
from patchwarden.records.exam import Reproduction
from patchwarden.records.finding import Finding, errors
from patchwarden.records.result import Result, RunReport
from patchwarden.runs.chain import StoredRun, open_run
from patchwarden.runs.context import Conclusion, Options, RunContext
from patchwarden.runs.lifecycle import start_run


class EvalReport(NamedTuple):
    """An evaluation as a result, and as lines of Markdown."""

    result: Result
    lines: tuple[str, ...]


class _NotScored(PatchwardenError):
    """Something other than the model failed."""

    rule = "not-scored"


def evaluate(
    options: Options, folder: Path | None, out: Path, shard: str = "1/1", *, reflect: bool = False
) -> EvalReport:
    """Score each case of the shard that `out` has no score for. `options.repo` is not used."""
    data = dataset.load(folder or dataset.SHIPPED)
    names, setup = data.shard(shard), _setup(options, data, reflect)
    done = results.resume(out, setup).scored
    failures: list[Finding] = []
    for number, name in enumerate(names, 1):
        options.report(f"Case {number} of {len(names)}: {name}{' is done' * (name in done)}")
        if name not in done:
            results.save(out, score := _play(options, data, name, setup))
            if score.error:
                failures.append(Finding.of(_NotScored(f"{name}: {score.error}")))
    report = _report(results.resume(out, setup))
    update = {"outcome": "error", "findings": (*failures, *report.result.findings)}
    return report._replace(result=report.result.model_copy(update=update)) if failures else report


def report_on(
    folders: Sequence[Path], against: Path | None, *, langsmith: bool = False
) -> EvalReport:
    """Merge shards. Nothing is sent anywhere unless `langsmith` is set."""
    evaluation = results.merge(folders)
    report = _report(evaluation, results.merge([against]) if against else None)
    if langsmith:
        from patchwarden.evals.langsmith import upload

        upload(evaluation, os.environ)
    return report


def _setup(options: Options, data: dataset.DataSet, reflect: bool) -> Setup:
    configuration = load_configuration(None, config=options.config, overrides=options.overrides)
    agent = configuration.settings.agent
    check_model(agent, os.environ)
    provider, name = parse_model(agent)
    return Setup(
        data_set=data.id,
        model=str(agent.model) if provider else f"scripted:{Path(name).name}",
        scripted=provider is None,
        reflect=reflect,
        configuration=configuration.fingerprint,
        patchwarden=__version__,
    )


def _play(options: Options, data: dataset.DataSet, name: str, setup: Setup) -> Score:
    from patchwarden.fixing.flow import fix
    from patchwarden.fixing.planning import diagnose
    from patchwarden.fixing.reproduce import reproduce
    from patchwarden.issues.load import from_files

    case, started, clock = data.cases[name], datetime.now(UTC), time.monotonic()
    with tempfile.TemporaryDirectory(prefix="patchwarden-eval-") as scratch:
        inputs = data.lay_out(name, Path(scratch))
        options = replace(options, repo=inputs.repo)
        intake = from_files(inputs.issue, inputs.evidence)
        result = (
            fix(options, intake) if case.fix else diagnose(options, intake, reflect=setup.reflect)
        )
        seconds, usage = time.monotonic() - clock, result.usage
        try:
            values, error = _values(options, case, result), ""
            if case.fix and case.fix.patch:
                tried = reproduce(options, intake)
                usage += tried.usage
                values |= _reproduction_values(options, tried, case.fix.patch)
        except _NotScored as failure:
            values, error = {}, str(failure)
    return Score(
        setup=setup,
        case=name,
        outcome=result.outcome,
        values=values,
        error=error,
        run=Path(result.run).name if result.run else None,
        started=started,
        seconds=seconds,
        usage=usage,
    )


def _values(options: Options, case: CaseFile, result: Result) -> dict[str, float]:
    run = _record_of(result)
    if case.diagnosis:
        return score_diagnosis(_work(run), case.diagnosis)
    assert case.fix
    if result.outcome != "verified":
        return score_fix(verified=False, resolved=False)
    patch, tests = run.read("patch.diff"), case.fix.tests
    resolved = _answer(options, lambda own: is_resolved(own, patch, tests))
    return score_fix(verified=True, resolved=resolved)


def _reproduction_values(options: Options, result: Result, true_fix: str) -> dict[str, float]:
    run = _record_of(result)
    if result.outcome != "done":
        return score_reproduction(reproduced=False, holds=False)
    shown = Reproduction.model_validate(result.details["reproduction"]).shown
    tests = run.read(Reproduction.FILE)
    holds = _answer(options, lambda own: passes_after(own, true_fix.encode(), tests, shown))
    return score_reproduction(reproduced=True, holds=holds)


def _record_of(result: Result) -> StoredRun:
    if result.exit_code >= 2 or result.run is None:
        raise _why(result)
    return open_run(Path(result.run))


def _why(result: Result) -> PatchwardenError:
    first = errors(result.findings)[0]
    if first.rule == Cancelled.rule:
        return Cancelled(first.message, "Run the same command again to resume.")
    # With no record, as when --runs is wrong, every other case would fail alike.
    if result.run is None and result.outcome == "invalid":
        return InvalidInput(first.message, first.remedy)
    return _NotScored(first.message, first.remedy)


def _work(run: StoredRun) -> Investigation | None:
    report = run.last("story", RunReport)
    if not (report and report.diagnosis and report.incident):
        return None
    calls = [
        ToolCall.model_validate({key: link.data[key] for key in ToolCall.model_fields})
        for link in run.links
        if link.kind == "tool-call"
    ]
    return Investigation(report.diagnosis, report.incident.evidence, calls)


def _answer(options: Options, question: Callable[[RunContext], bool]) -> bool:
    """Use a case's reference in a run of its own, which begins when the worker is gone."""
    result = start_run(
        "eval", options, lambda run: Conclusion("done", output={"yes": question(run)})
    )
    if result.outcome != "done":
        raise _why(result)
    return result.details["yes"] is True


def _report(evaluation: Evaluation, earlier: Evaluation | None = None) -> EvalReport:
    lines, findings = [*results.overview(evaluation)], [*evaluation.caveats()]
    details: dict[str, JsonValue] = {
        "setup": evaluation.setup.model_dump(mode="json"),
        "means": {**evaluation.means()},
        "seconds": evaluation.seconds,
        "cases": {
            case: score.model_dump(mode="json", exclude={"format", "setup", "case"})
            for case, score in sorted(evaluation.scores.items())
        },
    }
    if earlier:
        changes = compare(earlier, evaluation)
        lines += results.side_by_side(earlier.setup, changes)
        findings += earlier.caveats()
        details["against"] = earlier.setup.model_dump(mode="json")
        details["changes"] = {name: change._asdict() for name, change in changes.items()}
    found = tuple(dict.fromkeys(findings))
    result = Result(outcome="done", usage=evaluation.usage, findings=found, details=details)
    return EvalReport(result, tuple(lines))
