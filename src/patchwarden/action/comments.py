"""Choosing an issue's comments, so that an outsider can neither stop a run nor crowd others out."""

from collections.abc import Sequence
from functools import cache

from patchwarden.action.authority import can_write
from patchwarden.action.job import Job
from patchwarden.host.github_replies import Account, Post
from patchwarden.issues.issue import gives_an_order
from patchwarden.records.finding import Finding

_LOOKUPS = 100
"""Each costs one of the token's thousand requests an hour."""
_ASSOCIATED = ("OWNER", "MEMBER", "COLLABORATOR")


def choose_comments(
    job: Job, remarks: Sequence[Post], reporter: str, room: int
) -> tuple[list[Post], list[Finding]]:
    """Keep the maintainers', then the reporter's, then the newest; in the order of writing."""
    # A private member of an organisation shows no association, so it only sets the order of asking.
    likely = sorted(remarks, key=lambda remark: remark.author_association not in _ASSOCIATED)
    asked = set(list(dict.fromkeys(remark.user for remark in likely))[:_LOOKUPS])

    @cache
    def is_maintainer(account: Account) -> bool:
        return account in asked and can_write(job, account)

    ranked = list(reversed(remarks))
    if len(ranked) > room:
        ranked.sort(key=lambda r: (not is_maintainer(r.user), r.user.login != reporter))
    kept: list[Post] = []
    orders: list[Post] = []
    for remark in ranked:
        if len(kept) < room:
            hostile = gives_an_order(remark.body) and not is_maintainer(remark.user)
            (orders if hostile else kept).append(remark)
    findings = []
    if orders:
        authors = ", ".join(sorted({remark.user.login for remark in orders})[:5])
        findings.append(
            Finding(
                rule="comment-left-out",
                severity="warning",
                message=f"Comments that give orders to a model were left out: {len(orders)}, by "
                f"people without write permission, among them {authors}.",
                remedy="If one holds facts that matter, repeat them in a comment of your own.",
            )
        )
    if len(kept) + len(orders) < len(remarks):
        findings.append(
            Finding(
                rule="text-cut",
                severity="warning",
                message=f"Only {len(kept)} of {len(remarks)} comments were read: the maintainers' "
                "first, then the reporter's, then the newest.",
                remedy="Repeat what matters in a comment of your own.",
            )
        )
    chosen = {remark.id for remark in kept}
    return [remark for remark in remarks if remark.id in chosen], findings
