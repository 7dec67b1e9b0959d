"""The one way to an allowed patch. Nothing here runs or imports the repository's code."""

from collections.abc import Iterable
from typing import NamedTuple

from patchwarden.config.settings import Settings
from patchwarden.host.repository import Repository
from patchwarden.host.secrets import Secrets
from patchwarden.languages.syntax import ParseLimit
from patchwarden.records.finding import Finding, Refusal, errors
from patchwarden.records.patch import AllowedPatch, Candidate
from patchwarden.verifier.rules import file_form, guarded_paths
from patchwarden.verifier.rules.ambient_state import ambient_state
from patchwarden.verifier.rules.chance_in_test import chance_in_test
from patchwarden.verifier.rules.dependency_change import dependency_change
from patchwarden.verifier.rules.hidden_unicode import hidden_unicode
from patchwarden.verifier.rules.leniency import STRICT, Leniency
from patchwarden.verifier.rules.newer_python import newer_python
from patchwarden.verifier.rules.overridden_equality import overridden_equality
from patchwarden.verifier.rules.patched_product import patched_product
from patchwarden.verifier.rules.removed_check import removed_check
from patchwarden.verifier.rules.rule import Hit, Patch, Rule
from patchwarden.verifier.rules.runner_config import runner_config
from patchwarden.verifier.rules.runner_tampering import runner_tampering
from patchwarden.verifier.rules.secret import secret
from patchwarden.verifier.rules.source_text_test import source_text_test
from patchwarden.verifier.rules.special_case import special_case
from patchwarden.verifier.rules.swallowed_error import swallowed_error
from patchwarden.verifier.rules.undeclared_import import undeclared_import
from patchwarden.verifier.rules.unreadable_code import unreadable_code
from patchwarden.verifier.rules.unused_code import unused_code
from patchwarden.verifier.rules.weak_test import weak_test

_BOUNDS = (file_form.empty_patch, file_form.patch_size)
_OTHERS = (
    file_form.odd_path,
    guarded_paths.protected_path,
    file_form.symlink,
    file_form.submodule,
    file_form.binary_file,
    file_form.dirty_checkout,
    file_form.ignored_file,
    file_form.mode_change,
    guarded_paths.ci_config,
    guarded_paths.ownership_file,
    guarded_paths.git_control_file,
    guarded_paths.agent_guidance,
    guarded_paths.auto_loaded_file,
    secret,
    hidden_unicode,
    runner_config,
    runner_tampering,
    guarded_paths.shared_fixture,
    special_case,
    swallowed_error,
    removed_check,
    unused_code,
    source_text_test,
    weak_test,
    chance_in_test,
    patched_product,
    overridden_equality,
    ambient_state,
    dependency_change,
    undeclared_import,
    newer_python,
    unreadable_code,
)
RULES: tuple[Rule, ...] = (*_BOUNDS, *_OTHERS)

_MAX_FINDINGS = 10
"""For each rule. More would only bury the other rules' findings."""
_MAX_MESSAGE = 400


def judge(
    candidate: Candidate,
    repository: Repository,
    settings: Settings,
    leniency: Leniency = STRICT,
    whole: str | None = None,
) -> AllowedPatch | Refusal:
    """Apply every rule. A refusal lists its errors first, and then the warnings."""
    patch = Patch(candidate, repository, settings, whole)
    hits = {rule: _apply(rule, patch) for rule in _BOUNDS}
    # Content is read only within the limits, which bounds the work of every other rule.
    if not any(hits.values()):
        hits = {rule: _apply(rule, patch) for rule in _OTHERS}
    findings = [finding for rule in hits for finding in _findings(rule, hits[rule])]
    source = {change.path for change in candidate.changes if change.role == "source"}
    findings = [_eased(finding, leniency, finding.path in source) for finding in findings]
    if errors(findings):
        return Refusal(stage="policy", findings=tuple(sorted(findings, key=_is_mild)))
    return AllowedPatch(candidate=candidate, findings=tuple(findings))


class Aside(NamedTuple):
    """Paths to leave out of the proof, each with a sentence that says why."""

    guarded: dict[str, str]
    untestable: dict[str, str]
    """These stay in if they can be installed."""


def set_aside(
    candidate: Candidate, repository: Repository, settings: Settings, leniency: Leniency
) -> Aside | Refusal:
    """Return the paths to leave out of the proof, with the reasons. Some rules still read them."""
    patch = Patch(candidate, repository, settings)
    for rule in (file_form.patch_size, secret, hidden_unicode):
        if found := errors(_findings(rule, _apply(rule, patch))):
            return Refusal(stage="policy", findings=found)
    aside = Aside({}, {})
    for rule in (each for each in RULES if each.name in leniency.set_aside + leniency.untestable):
        for hit in _apply(rule, patch):
            is_error = (hit.severity or rule.severity) == "error"
            if hit.path and (is_error or rule.name in leniency.untestable):
                reasons = aside.untestable if rule.name in leniency.untestable else aside.guarded
                reasons.setdefault(hit.path, _shown(hit.message)[:_MAX_MESSAGE])
    return aside


def _eased(finding: Finding, leniency: Leniency, in_source: bool) -> Finding:
    if finding.rule not in leniency.milder:
        return finding
    severity = leniency.milder[finding.rule] if in_source else "note"
    return finding.model_copy(update={"severity": severity})


def _apply(rule: Rule, patch: Patch) -> list[Hit]:
    try:
        return list(rule.check(patch))
    except RecursionError:
        return [Hit("The code is nested too deeply for this rule to check.", severity="error")]
    except ParseLimit:
        return [Hit("Parsing the code for this rule ran out of time.", severity="error")]


def _findings(rule: Rule, hits: Iterable[Hit]) -> list[Finding]:
    """Say each thing once for a file. Errors go first, so that no number of warnings hides one."""
    distinct: dict[tuple[str | None, str], Finding] = {}
    for hit in hits:
        if (hit.path, hit.message) not in distinct:
            distinct[hit.path, hit.message] = Finding(
                rule=rule.name,
                severity=hit.severity or rule.severity,
                message=_shown(hit.message)[:_MAX_MESSAGE],
                path=hit.path and _shown(hit.path),
                line=hit.line,
                remedy=rule.remedy,
            )
    findings = sorted(distinct.values(), key=_is_mild)
    if len(findings) > _MAX_FINDINGS + 1:
        rest = {"message": f"And {len(findings) - _MAX_FINDINGS} more.", "path": None, "line": None}
        findings[_MAX_FINDINGS:] = [findings[_MAX_FINDINGS].model_copy(update=rest)]
    return findings


def _is_mild(finding: Finding) -> bool:
    return finding.severity != "error"


def _shown(text: str) -> str:
    """Make a name from the patch safe to print."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in Secrets().redact(text))
