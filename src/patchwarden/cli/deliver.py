"""patchwarden deliver"""

import os
from typing import Annotated

from patchwarden.cli import options as o
from patchwarden.cli.terminal import finish
from patchwarden.errors import InvalidInput


def deliver(
    run: o.Run = None,
    latest: o.Latest = False,
    repository: Annotated[
        str | None,
        o.option("repository", "Where to send it. Default: GITHUB_REPOSITORY.", "OWNER/NAME"),
    ] = None,
    issue_number: Annotated[
        int | None,
        o.option(
            "issue-number", "The issue, if not the run's own; or a review's pull request.", "N"
        ),
    ] = None,
    repo: o.Repo = o.HERE,
    config: o.Config = None,
    runs: o.Runs = None,
    as_json: o.Json = False,
) -> None:
    """Send a run's draft pull request and comment to GitHub, with the token in GITHUB_TOKEN."""
    from patchwarden.deliver.flow import deliver_own
    from patchwarden.host.deadline import Deadline
    from patchwarden.host.github_repository import connect
    from patchwarden.review.deliver import deliver_own_review, is_review
    from patchwarden.runs.chain import open_run
    from patchwarden.runs.context import Options

    folder = o.chosen_run(run, latest, runs)
    name = repository or os.environ.get("GITHUB_REPOSITORY")
    token = os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN")
    if not name:
        raise InvalidInput("Which repository on GitHub?", "Give --repository OWNER/NAME.")
    if not token:
        raise InvalidInput("Delivery needs a token.", "Set GITHUB_TOKEN.")
    if issue_number is not None and issue_number < 1:
        raise InvalidInput(f"There is no issue {issue_number}.", "Check --issue-number.")
    github = connect(name, token, Deadline())
    if is_review(open_run(folder)):
        finish(deliver_own_review(folder, issue_number, github), as_json)
    result = deliver_own(folder, issue_number, github, Options(repo, config))
    url = result.details.get("pull_request_url")
    finish(result, as_json, (f"The draft pull request is {url}",) if url else ())
