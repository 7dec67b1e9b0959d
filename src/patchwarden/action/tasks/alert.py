"""Diagnose an alert, and fix it if so configured. No person asks, so the gate keeps count.

Every job reads the payload from its own event file: none is passed on, and none is printed.
"""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import filterfalse
from pathlib import Path
from typing import NoReturn

from patchwarden.action.job import ActionJob
from patchwarden.action.placement import on_base, trusted_start
from patchwarden.action.tasks.task import AlreadyAnswered, Task
from patchwarden.action.ticket import PinnedAlert, Ticket
from patchwarden.action.triggers import Alerted
from patchwarden.approval.contract import cost_nothing
from patchwarden.config.settings import Settings
from patchwarden.deliver.flow import deliver, read_report
from patchwarden.errors import GitHubError, InvalidInput, PatchwardenError, Skipped
from patchwarden.host.github_replies import Pull
from patchwarden.issues.notification import Alert
from patchwarden.publish.github_alerts import AlertLedger, Full, Taken
from patchwarden.publish.github_branch import require_free
from patchwarden.publish.github_comments import post_notice
from patchwarden.publish.payloads import branch_name
from patchwarden.records.delivery import AlertName, Delivery, Target
from patchwarden.records.incident import Incident
from patchwarden.records.result import Result
from patchwarden.runs.context import Options

_RUN_AGAIN = 'To have it tried once more, choose "Re-run all jobs" on the run that took it up.'


class SeenBefore(Skipped):
    """An earlier run took this alert up."""

    rule = "alert-seen"

    def __init__(self, alert: Alert) -> None:
        super().__init__(f"{alert.name} was taken up before, so no model was called.", _RUN_AGAIN)


class AtLimit(Skipped):
    """As many alerts as a day allows have been worked on."""

    rule = "alert-limit"


class AlertTask(Task[Alerted]):
    """Ends in a comment on the standing issue, and in one draft at most."""

    @property
    def subject(self) -> str:
        return f"alert-{self._alert.key}"

    @property
    def again(self) -> str:
        return _RUN_AGAIN

    def authorise(self) -> None:
        if self._settings.alerts.action == "ignore":
            raise Skipped("Alerts are not answered here.", "Set alerts.action and alerts.issue.")
        if not self.may_write:
            raise InvalidInput(
                "Alerts are counted on GitHub, so with file delivery nothing would bound a storm.",
                "Set `delivery: github`.",
            )
        super().authorise()

    def admit(self) -> None:
        alert, github, inputs = self._alert, self.job.github, self.job.inputs
        if pull := self._pull_of(alert):
            message = f"{alert.name} has had its pull request, so no model was called."
            raise AlreadyAnswered(message, "", github.pull_url(pull), quietly=True)
        if not inputs.ticket and not self._is_open(alert):
            raise SeenBefore(alert)
        # GitHub hands a job that is run again the ticket of the gate's first run.
        if inputs.ticket and Ticket.read(inputs.ticket).run_attempt != inputs.run_attempt:
            raise InvalidInput("Only the gate can give this alert another turn.", _RUN_AGAIN)

    def foresee(self) -> None:
        job = self._start
        # A person with write permission may comment on a locked issue, but no app may.
        if job.github.issue(self._issue).locked and not job.github.token_owner:
            raise InvalidInput(
                f"Issue {self._issue} is locked, so this token could not answer there.",
                "Unlock it, or name another as alerts.issue.",
            )
        if self._fixes:
            job.require_on_branch()
            github = job.github.under(self._settings.pull_request.branch_prefix)
            require_free(github, self._branch_of(self._alert), job.commit)

    def ticket(self) -> Ticket:
        alert, inputs = self._alert, self.job.inputs
        try:
            self._ledger.require_room()
            ticket = self.pinned(super().ticket(), self._start)
            if claim := self._taken.get(alert.key):
                self._ledger.take_again(inputs.run_id)
            else:
                claim = self._ledger.take(alert.keys, inputs.run_id)
        except Taken:
            raise SeenBefore(alert) from None
        except Full as full:
            self._stop(full)
        if others := sum(map(self._is_open, self.trigger.alerts)) - 1:
            self.job.runner.log(f"More alerts, which wait until they are sent again: {others}")
        pinned = PinnedAlert(key=alert.key, claim=claim)
        return ticket.model_copy(update={"alert": pinned, "run_attempt": inputs.run_attempt})

    def cannot_start(self, error: PatchwardenError) -> None:
        """Leave it to the job's page: no turn is used yet, so a storm of comments would follow."""

    def options(self) -> Options:
        return trusted_start(self._start)

    def target(self) -> Target:
        return Target(
            purpose="alert" if self._fixes else "diagnose",
            base_branch=self._start.branch,
            thread=self._issue,
            alert=AlertName(key=self._alert.key, name=self._alert.name),
        )

    def work(self, options: Options, ticket: Ticket) -> Result:
        from patchwarden.fixing.alert import fix_alert
        from patchwarden.fixing.planning import diagnose
        from patchwarden.issues.alert import alert_incident

        limits = {**options.overrides.get("limits", {}), "max_cost": self._max_cost}
        options = replace(options, overrides={**options.overrides, "limits": limits})
        intake = self.for_model(partial(alert_incident, self._alert))
        return (fix_alert if self._fixes else diagnose)(options, intake)

    def deliver(self, run: Path, digest: str) -> Delivery:
        job, again = self.job, self.again
        # The record is not trusted, but all it can gain is another of the day's turns.
        with suppress(PatchwardenError):  # Delivery tells of a broken record.
            report = read_report(run, digest)[1]
            if cost_nothing(report.outcome, report.usage) and not report.verified:
                self._ledger.give_back(self._alert.keys, self._claim)
                again = "No model answered, so the alert is taken up anew when it is next sent."
        return deliver(run, digest, self.target(), job.github, self.options, job.link, again)

    @cached_property
    def _start(self) -> ActionJob:
        return on_base(self.job)

    @cached_property
    def _settings(self) -> Settings:
        return self.job.settings(self.options())

    @property
    def _fixes(self) -> bool:
        return self._settings.alerts.action == "fix"

    @property
    def _issue(self) -> int:
        if (number := self._settings.alerts.issue) is None:
            raise InvalidInput("alerts.issue is not set.", "Give every stage the same `config`.")
        return number

    @property
    def _max_cost(self) -> float:
        given = self.job.inputs.overrides.get("limits", {}).get("max_cost")
        return min(self._settings.alerts.max_cost, given or self._settings.limits.max_cost)

    @property
    def _ledger(self) -> AlertLedger:
        alerts = self._settings.alerts
        return AlertLedger(self.job.github, alerts.action, alerts.per_day)

    @cached_property
    def _taken(self) -> dict[str, str]:
        return self._ledger.taken()

    @cached_property
    def _alert(self) -> Alert:
        """Of a group, the gate chooses the first that is new, and the later jobs follow it."""
        alerts, inputs = self.trigger.alerts, self.job.inputs
        if inputs.stage not in ("work", "deliver"):
            ours = filter(self._is_tried_again, alerts)
            # One that has had its pull request gets no claim, so it would always come first.
            *others, last = [*filter(self._is_open, alerts)] or alerts[:1]
            return next(ours, None) or next(filterfalse(self._pull_of, others), last)
        pinned = Ticket.read(inputs.ticket).alert
        if alert := next((each for each in alerts if pinned and each.key == pinned.key), None):
            return alert
        raise InvalidInput("The ticket is not for this alert.", "Pass the gate's own.")

    @property
    def _claim(self) -> str:
        pinned = self.job.inputs.ticket and Ticket.read(self.job.inputs.ticket).alert
        return pinned.claim if pinned else self._ledger.taken().get(self._alert.key, "")

    def _branch_of(self, alert: Alert) -> str:
        incident = Incident(title="", alert=alert.key)
        return branch_name(incident, "", self._settings.pull_request.branch_prefix)

    def _pull_of(self, alert: Alert) -> Pull | None:
        return self.job.github.pull_from(self._branch_of(alert), state="all")

    def _is_open(self, alert: Alert) -> bool:
        return self._taken.keys().isdisjoint(alert.keys) or self._is_tried_again(alert)

    def _is_tried_again(self, alert: Alert) -> bool:
        """Say whether someone has started the very run again that took the alert up."""
        inputs, commit = self.job.inputs, self._taken.get(alert.key)
        claim = commit and inputs.run_attempt not in ("", "1") and self._ledger.claim_in(commit)
        return bool(claim and claim.run == inputs.run_id)

    def _stop(self, full: Full) -> NoReturn:
        most, tokens = self._settings.alerts.per_day, self._settings.limits.max_tokens
        limit = (
            f"The limit is reached: {most} in 24 hours, at up to ${self._max_cost:g} each, or "
            f"{tokens:,} tokens of a model with no known price. No model is called for an alert "
            f"until {full.until:%Y-%m-%d %H:%M} UTC."
        )
        remedy = "One that is sent again after that is taken up. For more, raise alerts.per_day."
        if self._ledger.is_first_to_meet(full):
            text = f"**Patchwarden has stopped taking up alerts.** {limit} {remedy} {self.job.link}"
            try:
                post_notice(self.job.github, self._issue, text)
            except GitHubError as error:
                self.job.runner.log(f"The notice was not posted. {error.message}")
        raise AtLimit(f"{self._alert.name} was left alone. {limit}", remedy) from None
