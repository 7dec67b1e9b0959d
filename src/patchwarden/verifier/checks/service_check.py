"""Checks against real services. One can veto a patch, and never counts towards accepting it."""

from patchwarden.records.suite import Command
from patchwarden.verifier.checks.completion import ENDINGS
from patchwarden.verifier.verification import PatchRefused, Verification, error

RULE = "service-check"

_OUTPUT_SHOWN = 600


def require_service_checks(verification: Verification) -> tuple[str, ...]:
    """Run each check beside fresh services, and return their names."""
    checks = verification.settings.service_check
    if not checks:
        return ()
    scripts = {part.removeprefix("./") for check in checks for part in check.command}
    # A patch must not get to rewrite its own judge.
    tree = verification.base_with(
        change for change in verification.part("source", "docs") if change.path not in scripts
    )
    for check in checks:
        (run,) = verification.runner.execute(tree, [Command(argv=check.command)])
        if run.ending != "finished" or run.exit_code != 0:
            how = ENDINGS[run.ending][1] if run.ending != "finished" else "failed"
            said = (run.stdout + run.stderr)[-_OUTPUT_SHOWN:].strip()
            message = f'The service check "{check.name}" {how}.\n{said}'.strip()
            remedy = "Make the fix hold against the real services too."
            raise PatchRefused(error(RULE, message, remedy))
    return tuple(check.name for check in checks)
