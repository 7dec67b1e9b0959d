"""Who may start a run. A label proves nothing: the triage role and issue forms can add one."""

from collections.abc import Callable, Iterable

from patchwarden.action.job import Job
from patchwarden.action.triggers import Request
from patchwarden.errors import Skipped
from patchwarden.host.github_replies import Account

_WRITERS = ("admin", "maintain", "write")


class NotAuthorised(Skipped):
    rule = "not-authorised"


def authorise(job: Job, request: Request, allowed_bots: Callable[[], Iterable[str]]) -> None:
    """Raise `NotAuthorised` unless the sender may spend the model's key."""
    sender = request.sender
    if request.by_bot:
        # GitHub knows no permission for an app, so the list alone decides.
        if _bare(sender) not in map(_bare, allowed_bots()):
            raise NotAuthorised(
                f"{sender} is a bot.", "To let it start runs, list it in github.allowed_bots."
            )
    elif job.inputs.token and not (sender and can_write(job, Account(login=sender))):
        raise NotAuthorised(
            f"{sender or 'The sender'} has no write permission on this repository.",
            "Someone who has it must ask.",
        )
    if not job.inputs.token and request.via not in ("label", "dispatch"):
        raise NotAuthorised(
            "With no token to check the sender, only a label or a dispatch starts a run.",
            "Set the input github-token.",
        )


def can_write(job: Job, account: Account) -> bool:
    return not account.is_bot and job.github.permission(account.login) in _WRITERS


def _bare(login: str) -> str:
    return login.lower().removesuffix("[bot]")
