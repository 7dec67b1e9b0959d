"""A backtest: which commits it takes, under which settings, and what it remembers."""

import signal

import pytest
from rich.cells import cell_len

from patchwarden.errors import EngineError, PreparationError
from patchwarden.evals import backtest as flow
from patchwarden.evals.history import check_merged, merged_changes
from patchwarden.host.repository import Repository
from patchwarden.records.finding import Finding
from patchwarden.runs.context import Options
from patchwarden.verifier import testbed
from tests.support.cli import patchwarden
from tests.support.repos import commit, git

CONFIG = ".github/patchwarden.toml"
ALLOW = "policy.allow_test_changes = true"
SMALL = "[limits]\npatch_files = 1\n"


def doubling(body, *checks):
    tests = "".join(f"def test_{n}():\n    assert {check}\n" for n, check in enumerate(checks))
    return {
        "twice.py": f"def twice(n):\n    return {body}\n",
        "tests/test_twice.py": f"from twice import twice\n{tests}",
    }


FIX = doubling("n * 2", "twice(2) == 4", "twice(3) == 6")


@pytest.fixture
def repo(tmp_path):
    start = {"pyproject.toml": '[project]\nname = "twice"\nversion = "1"\n'}
    return commit(tmp_path / "repo", start | doubling("n + 2", "twice(2) == 4"))


@pytest.fixture
def refused(repo):
    """Three changes that the rules refuse, and that so need no test run."""
    commit(repo, {CONFIG: SMALL})
    for number in range(3):
        commit(repo, doubling(f"n + {number}0", f"twice(0) == {number}0"))
    return repo


def backtest(repo, commits=3, **options):
    return flow.backtest(Options(repo, **options), commits)


def column(result, name):
    return [row[name] for row in result.details["rows"]]


def test_a_merge_is_one_change_under_the_title_of_its_pull_request(repo, scope):
    git(repo, "switch", "--create", "side")
    commit(commit(repo, {"a": "1"}), {"a": "2"})
    git(repo, "switch", "main")
    commit(repo, {"b": "1"})
    git(repo, "merge", "side", "--message", "Merge pull request #7 from octo/side\n\nAdd a")
    merge, plain = merged_changes(
        Repository(repo, scope.folder("git")), git(repo, "rev-parse", "@")
    )
    assert (merge.subject, merge.parent) == ("Add a (#7)", plain.commit)
    assert plain.parent == git(repo, "rev-list", "--max-parents=0", "@")


def test_the_table_tells_each_verdict_and_fits_whatever_the_subject(repo):
    commit(commit(repo, FIX), {"twice.py": "def twice(n):\n    return n * 3\n"})
    subject = "\x1b[2J[red]\u202e\t##[error] " + "長い ::warning:: " * 30
    git(repo, "commit", "--allow-empty", "--message", subject)
    (repo / "twice.py").write_text("not committed")
    before = {path: path.read_bytes() for path in repo.rglob("*") if path.is_file()}
    ran = patchwarden("backtest", "--repo", repo, COLUMNS="80")
    empty, broken, fixed = ran.stdout.splitlines()[1:4]
    assert ran.code == 0
    assert ("skipped" in empty, "rejected" in broken, "verified self-tested" in fixed) == (1, 1, 1)
    assert f"{git(repo, 'rev-parse', '--short=7', '@~')}: regression" in ran.stdout
    assert "No setting mends this: the change broke a test" in ran.stdout
    assert "3 changes: 1 verified, 1 rejected, 1 skipped." in ran.stdout
    assert max(map(cell_len, ran.stdout.splitlines())) <= 80
    assert not any(sign in ran.stdout + ran.stderr for sign in ("\x1b", "\u202e", "##["))
    assert before == {path: path.read_bytes() for path in repo.rglob("*") if path.is_file()}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("before", "named", "after", "change"),
    [
        (SMALL, "limits.patch_files", "limits.patch_files = 2", FIX),
        ("", ALLOW, ALLOW, doubling("n * 2", "twice(2) == 4")),
        (ALLOW.replace("true", "false"), "allow_test_changes = false out", "", FIX),
    ],
    ids=["patch-size", "changed-test", "changed-expectation"],
)
def test_the_advised_setting_mends_an_old_commit(repo, before, named, after, change):
    commit(repo, {CONFIG: before} | doubling("n + 2", "twice(2) == 4", "twice(3) == 5"))
    commit(repo, change)
    ((advice,),) = column(backtest(repo, 1), "advice")
    assert named in advice["remedy"]
    (repo / CONFIG).write_text(after)
    assert [f.rule for f in backtest(repo, 1).findings] == ["uncommitted-configuration"]
    mended = backtest(commit(repo), 2)
    assert column(mended, "outcome") == ["skipped", "verified"]
    assert column(mended, "advice") == [[], []]


@pytest.mark.parametrize("cue", ["    rejected", "    Running"], ids=["between", "within"])
def test_a_signal_leaves_the_rows_so_far_and_the_next_run_goes_on(repo, cue):
    def report(line):
        if line.startswith(cue):
            signal.raise_signal(signal.SIGTERM)

    commit(commit(repo, FIX), {"hidden.py": "# \u202e\n"})
    stopped = backtest(repo, 2, report=report)
    assert (stopped.outcome, stopped.findings[0].rule) == ("error", "cancelled")
    assert column(stopped, "outcome") == ["rejected"]
    again = backtest(repo, 2)
    assert column(again, "outcome") == ["rejected", "verified"]
    assert column(again, "reused") == [True, False]


def test_no_row_is_reused_under_other_settings_or_another_version(refused, tmp_path, monkeypatch):
    config = tmp_path / "config.toml"

    def reused(**options):
        return column(backtest(refused, 1, config=config, **options), "reused") == [True]

    config.write_text(SMALL)
    assert not reused(report=lambda line: config.write_text(f"{SMALL}patch_kb = 9\n"))
    assert (reused(), reused()) == (False, True)
    config.write_text(SMALL)
    assert (reused(), reused()) == (False, True)
    monkeypatch.setattr("patchwarden.__version__", "99")
    assert not reused()


@pytest.mark.parametrize("error", [PreparationError, EngineError])
def test_a_commit_that_cannot_be_prepared_ends_nothing_and_is_tried_again(repo, monkeypatch, error):
    def fail(*arguments):
        raise error("No way.", "Mend it.")

    commit(commit(repo, FIX), doubling("n + n", "twice(2) == 4", "twice(3) == 6"))
    monkeypatch.setattr(testbed, "open_runner", fail)
    monkeypatch.setattr("patchwarden.sandbox.engine.Engine.connect", lambda: None)
    for _ in range(2):
        result = backtest(repo, 2)
        assert (result.outcome, column(result, "outcome")) == ("done", ["error", "error"])
        assert column(result, "reused") == [False, False]
    assert column(result, "advice")[0][0]["remedy"] == "Mend it."


@pytest.mark.parametrize(
    ("rule", "severity", "path", "kept"),
    [
        ("test-timeout", "error", None, False),
        ("not-tested", "warning", "package-lock.json", False),
        ("not-tested", "warning", ".github/workflows/ci.yml", True),
    ],
)
def test_a_verdict_that_may_be_bad_luck_is_not_kept(
    refused, monkeypatch, rule, severity, path, kept
):
    found = {"findings": (Finding(rule=rule, severity=severity, path=path, message="So."),)}
    monkeypatch.setattr(flow, "check_merged", lambda *a: check_merged(*a).model_copy(update=found))
    assert [column(backtest(refused, 1), "reused") for _ in range(2)] == [[False], [kept]]


@pytest.mark.fresh
def test_a_missing_engine_is_one_error(repo, tmp_path, monkeypatch):
    commit(commit(repo, FIX), doubling("n + n", "twice(2) == 4", "twice(3) == 6"))
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")
    result = backtest(repo, 2)
    assert (result.exit_code, [f.rule for f in result.findings]) == (3, ["engine-error"])
    assert result.details["rows"] == []


@pytest.mark.parametrize(
    ("option", "rows", "told"),
    [("--depth=1", 0, "shallow"), ("--depth=2", 1, "shallow"), ("--bare", 4, "first commit")],
)
def test_a_short_history_is_told(refused, tmp_path, option, rows, told):
    git(tmp_path, "clone", option, refused.as_uri(), "clone")
    result = backtest(tmp_path / "clone", 10**12)
    assert (result.exit_code, len(result.details["rows"])) == (0, rows)
    assert told in result.findings[0].message


def test_bad_input_is_refused_before_any_check(refused, tmp_path):
    (tmp_path / "config.toml").write_text("[limit]\n")
    for result in (
        backtest(refused, 0),
        backtest(tmp_path / "absent"),
        backtest(refused, config=tmp_path / "config.toml"),
        backtest(refused, runs=refused / "runs"),
        backtest(refused, runs=tmp_path / "config.toml"),
    ):
        assert (result.outcome, len(result.findings), result.details["rows"]) == ("invalid", 1, [])
