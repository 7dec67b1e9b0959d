import json
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from patchwarden.cli.main import main
from patchwarden.evals.results import save
from patchwarden.records.attempt import Usage
from patchwarden.records.evaluation import DataSetId, Score, Setup

DATA_SET = DataSetId(name="mine", version=1, digest="d" * 64, cases=("a", "b", "c"))
SETUP = Setup(
    data_set=DATA_SET,
    model="openai:one",
    scripted=False,
    reflect=False,
    configuration="c",
    patchwarden="1",
)


@pytest.fixture
def scores(tmp_path):
    """Save each case's `cause` in a folder. None stands for an error."""

    def make(name, setup=None, cost=0.5, **cases):
        (folder := tmp_path / name).mkdir(parents=True, exist_ok=True)
        for case, value in cases.items():
            score = Score(
                setup=SETUP.model_copy(update=setup),
                case=case,
                outcome="error" if value is None else "done",
                values={} if value is None else {"cause": value},
                error="HTTP 500" * (value is None),
                run=None,
                started=datetime(2026, 1, 1, tzinfo=UTC),
                seconds=10,
                usage=Usage(cost_usd=cost),
            )
            save(folder, score)
        return folder

    return make


@pytest.fixture
def report(capsys):
    def run(*arguments):
        main(["eval", "report", "--json", *map(str, arguments)])
        return json.loads(capsys.readouterr().out)

    return run


def rules(result):
    return [finding["rule"] for finding in result["findings"]]


def test_shards_merge_by_name_or_by_their_parent(scores, report, tmp_path):
    parts = scores("all/1", a=1, c=0.5), scores("all/2", b=0)
    whole = report(*parts)
    assert whole == report(tmp_path / "all") == report(tmp_path / "all", *parts)
    assert (whole["details"]["means"], whole["usage"]["cost_usd"]) == ({"cause": 0.5}, 1.5)
    assert rules(whole) == []


def test_an_error_or_a_missing_shard_is_named_and_not_averaged(scores, report):
    result = report(scores("1", a=1, b=None))
    assert (result["details"]["means"], rules(result)) == ({"cause": 1}, ["incomplete"])
    assert "b, c" in result["findings"][0]["message"]


def test_a_score_takes_the_place_of_an_error(scores, report):
    failed, retried = scores("1", a=None), scores("2", a=1)
    for order in ((failed, retried), (retried, failed)):
        assert report(*order)["details"]["means"] == {"cause": 1}


def test_what_does_not_belong_together_is_not_merged(scores, report, tmp_path):
    (scores("cut") / "a.score.json").write_text("{")
    for other, said in (
        (scores("2", {"model": "openai:two"}, b=1), "differs in model"),
        (scores("3", a=0), "two scores"),
        (tmp_path / "absent", "no scores"),
        (tmp_path / "cut", "not a score"),
    ):
        result = report(scores("1", a=1), other)
        assert result["outcome"] == "invalid" and said in result["findings"][0]["message"]


def test_a_comparison_takes_only_the_cases_that_both_have(scores, report):
    before = scores("old", {"model": "scripted:x", "scripted": True}, cost=None, a=0, b=0.5, c=None)
    result = report(scores("new", a=1, b=0.25, c=1), "--against", before)
    changes = result["details"]["changes"]
    assert changes["cause"] == {"before": 0.25, "after": 0.625, "rose": ["a"], "fell": ["b"]}
    assert "cost_usd" not in changes
    assert rules(result) == ["scripted", "incomplete"]


def test_different_data_sets_are_not_compared(scores, report):
    edited = {"data_set": DATA_SET.model_copy(update={"digest": "e"})}
    assert report(scores("1", a=1), "--against", scores("2", edited, a=1))["outcome"] == "invalid"


def test_the_tables_mark_a_script_and_an_unknown_price(scores, capsys):
    folder = str(scores("1", {"model": "scripted:x", "scripted": True}, cost=None, a=1, b=None))
    assert main(["eval", "report", folder, "--against", folder]) == 0
    shown = " ".join(capsys.readouterr().out.split())
    assert "scripted:x (SCRIPTED) on mine, version 1: 1 of 3 cases scored." in shown
    assert "| a | done | 1.00 | unknown | 10 s |" in shown
    assert "| cause | 1.00 | 1.00 | +0.00 | 0 | 0 |" in shown


@pytest.fixture
def langsmith(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.seen.append((self.path, self.headers["x-api-key"], body))
            self.send_response(server.status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.status = [], 200
        monkeypatch.setenv("LANGSMITH_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("LANGSMITH_API_KEY", "smith-key-0123")
        monkeypatch.setenv("LANGSMITH_TRACING", "true")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_scores_go_to_langsmith_only_when_asked(scores, report, langsmith):
    folder = scores("1", a=0.5, b=None)
    assert (report(folder)["outcome"], langsmith.seen) == ("done", [])
    assert report(folder, "--langsmith")["outcome"] == "done"
    [(path, key, body)] = langsmith.seen
    assert (path, key) == ("/api/v1/datasets/upload-experiment", "smith-key-0123")
    [row] = body["results"]
    assert row["inputs"] == {"case": "a"}
    assert row["evaluation_scores"] == [{"key": "cause", "score": 0.5}]
    assert body["experiment_metadata"]["scripted"] is False


@pytest.mark.parametrize("status", [307, 401, 500])
def test_a_refused_upload_is_an_error(scores, report, langsmith, status):
    langsmith.status = status
    result = report(scores("1", a=1), "--langsmith")
    assert (result["outcome"], rules(result), len(langsmith.seen)) == ("error", ["upload-error"], 1)
