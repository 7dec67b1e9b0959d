"""Playing a data set through the ordinary flows, and scoring what their records show."""

import os
import tempfile
import time
from collections.abc import Sequence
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
from patchwarden.evals.results import Evaluation, compare
from patchwarden.evals.scores import Investigation, resolves, score_diagnosis, score_fix
from patchwarden.host.repository import FILE, Entry
from patchwarden.project import open_project
from patchwarden.records.attempt import ToolCall
from patchwarden.records.evaluation import CaseFile, FixReference, Score, Setup
from patchwarden.records.finding import Finding, errors
from patchwarden.records.patch import Role
from patchwarden.records.result import Result, RunReport
from patchwarden.records.suite import Selection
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
    from patchwarden.issues.load import from_files

    case, started, clock = data.cases[name], datetime.now(UTC), time.monotonic()
    with tempfile.TemporaryDirectory(prefix="patchwarden-eval-") as scratch:
        inputs = data.lay_out(name, Path(scratch))
        options = replace(options, repo=inputs.repo)
        intake = from_files(inputs.issue, inputs.evidence)
        result = (
            fix(options, intake) if case.fix else diagnose(options, intake, reflect=setup.reflect)
        )
        seconds = time.monotonic() - clock
        try:
            values, error = _values(options, case, result), ""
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
        usage=result.usage,
    )


def _values(options: Options, case: CaseFile, result: Result) -> dict[str, float]:
    if result.exit_code >= 2 or result.run is None:
        raise _why(result)
    run = open_run(Path(result.run))
    if case.diagnosis:
        return score_diagnosis(_work(run), case.diagnosis)
    assert case.fix
    verified = result.outcome == "verified"
    return score_fix(verified, verified and _is_resolved(options, run.read("patch.diff"), case.fix))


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


def _is_resolved(options: Options, patch: bytes, reference: FixReference) -> bool:
    """Run the hidden tests in a run of their own, which begins when the worker is gone."""
    from patchwarden.verifier.testbeds import Testbeds

    def flow(run: RunContext) -> Conclusion:
        project = open_project(run)
        repository, base = project.repository, project.base.tree
        tests = {p: Entry(FILE, repository.store(t.encode())) for p, t in reference.tests.items()}
        changes: list[tuple[str, Role]] = [(path, "test") for path in tests]
        runner = Testbeds(run, project).with_suite(changes, lambda suite: suite.runner)
        run.scope.report("Running the hidden tests")
        before, after = (
            runner.test(repository.edit(tree, tests), [Selection(files=(*tests,))])[0]
            for tree in (base, repository.apply(base, patch))
        )
        return Conclusion("done", output={"resolved": resolves(before, after)})

    result = start_run("eval", options, flow)
    if result.outcome != "done":
        raise _why(result)
    return result.details["resolved"] is True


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
