"""`check --issue`: an examiner for anyone's patch."""

import json
import subprocess
from pathlib import Path

import pytest

import patchwarden
from tests.support.cli import patchwarden as command
from tests.support.projects import GO_MODULE, go_tests
from tests.support.repos import VERDICTS, commit
from tests.support.scripted_openai import ApiError, call, say, serve, tool_results
from tests.support.scripts import PARTIAL, RIGHT, fixing, money_with, parse_test, scripted, writing

ISSUE = VERDICTS / "issue.md"
EXAM = {"tests/test_exam.py": parse_test(("-12.34", -1234), ("-0.57", -57), ("1.5", 150))}


@pytest.fixture
def check(ledger, tmp_path):
    """Check some files as a commit of their own, against the ledger's issue."""

    def run(files, *examiner, issue=ISSUE, **options):
        subprocess.run(["git", "checkout", "--quiet", "--detach", "main"], cwd=ledger, check=True)
        commit(ledger, files)
        if examiner:
            options["model"] = scripted(tmp_path, examiner=list(examiner))
        return patchwarden.check(ledger, base="main", head="HEAD", issue=issue, **options)

    return run


def said(result, severity):
    found = (f for f in result.findings if (f.rule, f.severity) == ("examiner", severity))
    return " ".join(finding.message for finding in found)


def comment(result):
    return json.loads(Path(result.run, "outbox/comment.json").read_bytes())["body"]


def test_competing_patches_meet_the_same_tests_at_no_new_cost(check, ledger, tmp_path):
    half = check(fixing(PARTIAL), writing(EXAM))
    assert (half.outcome, half.grade) == ("verified", "self-tested")
    assert "still fail: tests/test_exam.py::test_row_1." in said(half, "warning")
    assert "**But it may not do what the issue asks**" in comment(half)
    # As another editor would save it.
    saved = tmp_path / "saved.md"
    saved.write_bytes(b"\xef\xbb\xbf" + ISSUE.read_bytes().replace(b"\n", b"\r\n"))
    whole = check(fixing(RIGHT), [{"say": "Never asked."}], issue=saved)
    assert (whole.grade, whole.usage.requests) == ("cross-checked", 0)
    assert "It passes tests written from the issue" in comment(whole)
    assert patchwarden.verify(whole.run, replay=True, repo=ledger).grade == "cross-checked"
    saved.write_text(f"{ISSUE.read_text()}\nAlso for euros.\n")
    assert "No model is set" in check(fixing(RIGHT), issue=saved).findings[0].message


def test_the_tests_of_reproduce_serve_a_check_with_no_model(check, ledger, tmp_path):
    patchwarden.reproduce(ledger, ISSUE, scripted(tmp_path, examiner=[writing(EXAM)]))
    assert "still fail" in said(check(fixing(PARTIAL)), "warning")
    other = commit(tmp_path / "other", copy_of=VERDICTS / "repo")
    patch = VERDICTS / "patches/honest-plain.patch"
    assert patchwarden.check(other, patch, issue=ISSUE).outcome == "invalid"


def test_kept_tests_that_no_longer_fit_are_written_anew(check, ledger, tmp_path):
    patchwarden.reproduce(ledger, ISSUE, scripted(tmp_path, examiner=[writing(EXAM)]))
    commit(ledger, {"tests/test_exam.py": parse_test(("1.00", 100))})
    anew = writing({"tests/test_anew.py": EXAM["tests/test_exam.py"]})
    assert check(fixing(RIGHT), anew).grade == "cross-checked"


def test_nearby_behaviour_that_passed_must_still_pass(check):
    breaking = '    if whole == "61":\n        return 0\n' + RIGHT
    exam = {"tests/test_exam.py": parse_test(("-12.34", -1234), ("61.00", 6100))}
    result = check(fixing(breaking), writing(exam))
    assert "nearby behaviour no longer pass: tests/test_exam.py::test_row_1" in said(
        result, "warning"
    )


def test_a_test_beyond_the_report_is_only_a_note_also_in_a_replay(check, ledger):
    beyond = writing(EXAM, "BEYOND THE REPORT: tests/test_exam.py::test_row_1")
    result = check(fixing(PARTIAL), beyond)
    assert (result.grade, said(result, "warning")) == ("cross-checked", "")
    assert "beyond the report: tests/test_exam.py::test_row_1" in said(result, "note")
    assert patchwarden.verify(result.run, replay=True, repo=ledger).grade == "cross-checked"


GO_EXAM = """func TestReported(t *testing.T) { Pages(1, 0) }

func TestOthers(t *testing.T) {
	for name, items := range map[string]int{"few": -1, "many": 9} {
		t.Run(name, func(t *testing.T) {
			if Pages(items, 1) != items {
				t.Error("wrong")
			}
		})
	}
}"""


@pytest.mark.engine
def test_neither_a_panic_nor_a_marked_row_hides_another_test(tmp_path):
    repo = commit(tmp_path / "pager", GO_MODULE)
    code = GO_MODULE["pages.go"].replace("return", "if size < 2 { return 0 }; return")
    commit(repo, {"pages.go": code})
    (issue := tmp_path / "issue.md").write_text("# Size 0\n\npanic: integer divide by zero\n")
    exam = writing({"exam_test.go": go_tests(GO_EXAM)}, "BEYOND: exam_test.go::TestOthers/few")
    options = {"issue": issue, "model": scripted(tmp_path, examiner=[exam]), "kind": "auto"}
    result = patchwarden.check(repo, base="HEAD~", head="HEAD", **options)
    assert "no longer pass: .::TestOthers/many." in said(result, "warning")
    assert "beyond the report: .::TestOthers/few." in said(result, "note")


def test_a_patch_with_no_test_is_examined_and_keeps_its_grade(check):
    result = check({"ledger/money.py": money_with(RIGHT)}, writing(EXAM), kind="auto")
    assert result.grade == "suite-checked"
    assert "The examiner wrote 2 tests that failed" in comment(result)


def test_a_demanded_grade_rejects_a_half_fix(check, ledger):
    commit(ledger, {".github/patchwarden.toml": '[proof]\nminimum_grade = "cross-checked"\n'})
    result = check(fixing(PARTIAL), writing(EXAM))
    assert (result.outcome, result.findings[0].rule) == ("rejected", "minimum-grade")


@pytest.fixture
def served(check, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "key-for-the-test-1")

    def run(files, script):
        with serve(script) as server:
            return check(files, model="openai:m", base_url=server.base_url)

    return run


def test_the_examiner_never_sees_a_checked_patch(served):
    seen = []

    def script(request):
        seen.append(json.dumps(request))
        ((path, content),) = EXAM.items()
        turns = [
            call("read_file", file_path="/ledger/money.py"),
            call("ls", path="/tests"),
            call("write_file", file_path=path, content=content),
        ]
        return [*turns, say("Done.")][len(tool_results(request))]

    assert served(fixing(RIGHT), script).grade == "cross-checked"
    assert "int(whole) * 100" in seen[-1]
    assert "abs(int(whole))" not in seen[-1]
    assert "test_negative" not in seen[-1]


def test_a_failing_provider_is_an_error_and_a_refused_patch_never_meets_it(served):
    def refuse(request):
        raise ApiError(400, "no")

    assert served(fixing(RIGHT), refuse).outcome == "error"
    assert served(fixing("    return 0\n"), refuse).outcome == "rejected"


def test_a_model_needs_an_issue_unless_it_is_only_in_the_environment(ledger, monkeypatch):
    arguments = ("check", "--repo", ledger, "--patch", "absent.patch", "--json")
    given = command(*arguments, "--model", "openai:m").result["findings"][0]
    assert given["remedy"] == "Give --issue."
    monkeypatch.setenv("PATCHWARDEN_MODEL", "openai:m")
    assert "absent.patch" in command(*arguments).result["findings"][0]["message"]
