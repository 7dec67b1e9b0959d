"""The red of a failing-CI incident: the failures that the baseline reproduces."""

import re

from patchwarden.errors import Unprovable
from patchwarden.records.incident import Incident
from patchwarden.records.patch import Base, RedTest
from patchwarden.records.suite import SuiteRun
from patchwarden.sandbox.suite_runner import SuiteRunner
from patchwarden.verifier.checks.completion import ENDINGS, unfinished
from patchwarden.verifier.verification import only


def reproduce(
    runner: SuiteRunner, base: Base, baseline: SuiteRun, incident: Incident, reruns: int
) -> tuple[RedTest, ...]:
    """Return the steady failures; a file that cannot be loaded has its path for an id."""
    failed = [case for case in baseline.cases if case.status == "failed"]
    if failed:
        for run in runner.test(base.tree, [only(failed)] * reruns):
            if run.ending != "finished":
                finding = unfinished(run, "Run again on this commit, the failing tests")
                raise Unprovable(finding.message, ENDINGS[run.ending][2])
            again = run.ids("failed")
            failed = [case for case in failed if case.id in again]
    red = {case.id: (case.group, case.file, case.message) for case in failed}
    red |= {f.file: (f.file, f.file, f.message) for f in baseline.load_failures}
    if not red:
        raise Unprovable(
            "The failure does not reproduce: no test fails steadily on this commit in the sandbox.",
            "It may be flaky, or come from another step or platform; see the job's log.",
        )
    # Others fail only here, for want of a network, say. The log tells them apart where it can.
    log = "\n".join(item.text for item in incident.evidence)
    named = [name for name, (group, _, _) in red.items() if _is_named(group, log)]
    return tuple(RedTest(id=n, file=red[n][1], message=red[n][2]) for n in sorted(named or red))


def _is_named(group: str, log: str) -> bool:
    name = re.split("::| > ", group)[-1]
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", log))
