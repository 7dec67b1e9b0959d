"""Fix the tests that fail on the default branch. The failed jobs' logs are the evidence."""

from collections.abc import Iterator
from itertools import islice

from patchwarden.action.placement import configured
from patchwarden.action.tasks.task import Task
from patchwarden.action.ticket import Ticket
from patchwarden.action.triggers import FailedRun
from patchwarden.errors import GitHubError, Skipped
from patchwarden.host.secrets import Secrets
from patchwarden.project import Project
from patchwarden.publish.github_branch import require_free_prefix
from patchwarden.publish.payloads import branch_name
from patchwarden.records.delivery import Target
from patchwarden.records.incident import Incident
from patchwarden.records.result import Result
from patchwarden.runs.context import Options

_JOBS = 3
"""The jobs of a matrix mostly fail alike."""
_LOG_KB = 4096


class FailedRunTask(Task[FailedRun]):
    """Answers a failed CI run, where github.fix_failed_runs allows it."""

    @property
    def subject(self) -> str:
        return "failed-run"

    def authorise(self) -> None:
        if not self.job.settings(self.options()).github.fix_failed_runs:
            raise Skipped("Failed runs are not fixed here.", "Set github.fix_failed_runs = true.")
        super().authorise()

    def foresee(self) -> None:
        self.job.require_on_branch()
        require_free_prefix(self.job.github.under(configured(self.job).branch_prefix))

    def ticket(self) -> Ticket:
        return self.pinned(super().ticket(), self.job)

    def target(self) -> Target:
        return Target(purpose="ci", base_branch=self.job.branch)

    def work(self, options: Options, ticket: Ticket) -> Result:
        from patchwarden.fixing.flow import fix

        return fix(options, self.for_model(self._incident), self._already_proposed)

    def _already_proposed(self, incident: Incident) -> bool:
        branch = branch_name(incident, "", configured(self.job).branch_prefix)
        return self.job.github.pull_from(branch, state="all") is not None

    def _incident(self, project: Project, secrets: Secrets) -> Incident:
        from patchwarden.issues.evidence import attach
        from patchwarden.issues.issue import make_incident

        incident = make_incident(
            kind="ci",
            title=f"{self.trigger.workflow} fails on {self.job.branch}",
            body="",
            url=self.trigger.url,
            settings=project.settings,
            secrets=secrets,
        )
        limit = min(_LOG_KB, project.settings.limits.evidence_kb) * 1024
        return attach(incident, list(self._logs(limit)), project.settings, secrets)

    def _logs(self, limit: int) -> Iterator[tuple[str, bytes]]:
        github = self.job.github
        try:
            failed = (job for job in github.jobs(self.trigger.run) if job.conclusion == "failure")
            for job in islice(failed, _JOBS):
                # The cut may have split a character.
                if log := github.job_log(job.id, limit).decode(errors="ignore").strip():
                    yield f"{job.name.replace('/', '-')}.log", log.encode()
        except GitHubError as error:
            # The baseline shows what fails, with or without a log.
            self.job.runner.log(
                f"Going on without logs, which need `actions: read`. {error.message}"
            )
