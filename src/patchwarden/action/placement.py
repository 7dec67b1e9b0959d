"""Where a job's drafts go: the base branch and the prefix that `[pull_request]` names."""

from contextlib import suppress
from dataclasses import replace

from patchwarden.action.job import ActionJob
from patchwarden.config.pull_request import PullRequestSettings
from patchwarden.errors import InvalidInput
from patchwarden.runs.context import Options


def configured(job: ActionJob, options: Options | None = None) -> PullRequestSettings:
    """Return the table at a trusted commit, by default the job's own.

    A gate may have no checkout, and a broken configuration is for the work to report.
    """
    with suppress(InvalidInput):
        return job.settings(options or job.at_checkout()).pull_request
    return PullRequestSettings()


def on_base(job: ActionJob) -> ActionJob:
    """Return the job as if the configured base had been checked out."""
    base = configured(job).base
    return replace(job, start=base) if base and base != job.branch else job


def trusted_start(job: ActionJob) -> Options:
    """Trust the commit that work starts from.

    Its configuration is in force, as for all later work on the pull request. So a base that lacks
    the one that named it is refused: the policy would be lost unseen.
    """
    options = job.at_checkout()
    if job.start and job.settings(options).pull_request.base != job.start:
        raise InvalidInput(
            f"pull_request.base names {job.start}, whose own configuration does not say the same.",
            f"Commit the configuration to {job.start} too: that copy is the one in force.",
        )
    return options
