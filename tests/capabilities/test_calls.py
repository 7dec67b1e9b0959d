import pytest

from patchwarden.capabilities.calls import CallRefused, Executor, authorised, plan_calls
from patchwarden.capabilities.registry import Registry, offer
from patchwarden.host.repository import SYMLINK, Entry
from patchwarden.records.diagnosis import CapabilityCall, Diagnosis
from tests.support.approvals import STAMP, call_of, promotion, revoked
from tests.support.diagnoses import PLACE, claim
from tests.support.repos import base_of, tree_with

ENTRY = promotion(
    command=["python", "tools/stamp.py", "{target}", "--n={n}", "{style}", "{name}"],
    parameters={
        "n": {"type": "integer", "minimum": 1, "maximum": 3},
        "style": {"type": "choice", "values": ["short", "long"]},
        "name": {"type": "word", "max_length": 8},
    },
    allowed_targets=["/ledger/", "*.tmpl"],
    required_evidence=["stack-trace"],
)
REGISTRY = Registry({"stamp": ENTRY})
VALUES = {"n": 2, "style": "long", "name": "add_sign"}


@pytest.fixture
def repository(repository_of):
    names = ("ledger/money.py", "README.md", "-x.tmpl", "@x.tmpl")
    return repository_of(dict.fromkeys(names, "") | {"tools/stamp.py": STAMP})


def call(**changes):
    return CapabilityCall.model_validate(call_of(ENTRY, **{"parameters": VALUES} | changes))


def diagnosis(categories=("stack-trace",), place=PLACE, calls=None):
    cited = [{"category": c, "source": "s", "digest": "d", "shows": "It."} for c in categories]
    action = claim()["action"] | {"paths": ["new.tmpl"], "calls": calls or [call()]}
    return Diagnosis.model_validate(claim(citations=cited, locations=[place], action=action))


def execute(repository, wish, registry=REGISTRY, approved=True, tree=None):
    executor = Executor(repository, lambda edit: pytest.fail("a refused call ran"))
    capability = authorised(registry, wish, approved=approved)
    executor.execute(capability, wish, tree or base_of(repository).tree)


@pytest.mark.parametrize("target", ["ledger/money.py", "ledger", "ledger/", "new.tmpl"])
def test_a_call_within_its_bounds_is_filled_in(repository, target):
    found = diagnosis(("stack-trace", "file"), calls=[call(target=target)])
    [planned] = plan_calls(REGISTRY, repository, base_of(repository).tree, found)
    assert planned.command[2:] == (target, "--n=2", "long", "add_sign")


BAD_VALUES = {
    "n": [0, 4, True, "2", 2.0, None],
    "style": ["other", ["long"]],
    "name": ["", "-rf", "a b", "../x", "$(id)", "x" * 9, "ok\n", "\u0430", "{target}"],
    "extra": [1],
}
BAD_TARGETS = [
    *("README.md", "ledger/none.py", "ledger/../README.md", "/ledger/money.py", "."),
    *("-x.tmpl", "@x.tmpl", "ledger//", "ledger/money.py/"),
]


def test_each_of_the_five_is_checked_just_before_it_runs(repository):
    changes = [{"id": "other"}, {"version": 2}, {"digest": "0" * 64}, {"parameters": {}}]
    changes += [{"parameters": VALUES | {n: v}} for n, values in BAD_VALUES.items() for v in values]
    for change in (*changes, *({"target": target} for target in BAD_TARGETS)):
        with pytest.raises(CallRefused):
            execute(repository, call(**change))


@pytest.mark.parametrize(
    ("registry", "approved", "why"),
    [
        (Registry(), True, "is promoted"),
        (Registry({"stamp": revoked(ENTRY)}), True, "revoked by root"),
        (Registry({"stamp": promotion(ENTRY)}), True, "version 2"),
        (REGISTRY, False, "needs approval"),
    ],
)
def test_an_unpromoted_revoked_old_or_unapproved_one_is_refused(
    repository, registry, approved, why
):
    with pytest.raises(CallRefused, match=why):
        execute(repository, call(), registry, approved)


def test_prerequisites_and_the_target_are_those_of_the_tree_it_would_run_on(repository):
    link = {"ledger/money.py": Entry(SYMLINK, repository.store(b"../README.md"))}
    trees = [tree_with(repository, {"tools/stamp.py": content}) for content in (None, "pass\n")]
    for tree in (*trees, repository.edit(base_of(repository).tree, link)):
        with pytest.raises(CallRefused):
            execute(repository, call(), tree=tree)


@pytest.mark.parametrize(
    ("found", "why"),
    [
        (diagnosis(("file",)), "needs evidence of these kinds: stack-trace"),
        (diagnosis(("stack-trace", "alert")), "alert is not causal"),
        (diagnosis(place={"path": "README.md", "lines": [1, 1]}), "no location lies there"),
        (diagnosis(calls=[call(), call()]), "twice"),
    ],
)
def test_a_diagnosis_is_held_to_what_the_record_says_is_causal(repository, found, why):
    with pytest.raises(CallRefused, match=why):
        plan_calls(REGISTRY, repository, base_of(repository).tree, found)


def test_a_diagnosis_is_told_what_is_causal():
    told = offer([ENTRY])
    assert ENTRY.digest in told and '"required_evidence": ["stack-trace"]' in told
    assert offer([]) == ""
