"""The logs and screenshots that are attached to an issue, or to the comments that are used."""

import re
from collections.abc import Sequence
from functools import cache
from urllib.parse import unquote, urlsplit

from patchwarden.action.job import ActionJob
from patchwarden.config.settings import Settings
from patchwarden.errors import OutOfTime
from patchwarden.host.github_attachments import Addresses, Downloader, NotDownloaded
from patchwarden.host.secrets import Secrets
from patchwarden.issues.evidence import attach, unread
from patchwarden.issues.links import addresses, prose
from patchwarden.records.incident import Incident

_MOST_FILES = 10
_TOTAL_BYTES = 25 << 20
"""GitHub's own limit on one file."""
_SECONDS = 60
_UNREADABLE = re.compile(r"\.(?:zip|t?gz|pdf|gif|mp4|mov|webm|docx?|pptx?|xlsx?|od[tsp])$", re.I)


def is_attachment(job: ActionJob, url: str) -> bool:
    """Say whether an address is that of an attachment on this job's GitHub."""
    return bool(job.event.repository) and Addresses(job.github.server_url).is_attachment(url)


def with_attachments(
    job: ActionJob, incident: Incident, threads: Sequence[int], settings: Settings, secrets: Secrets
) -> Incident:
    """Download them as evidence. `threads` are the issues or pull requests that hold the text."""
    revision = incident.revision
    # The last comment holds the hint of the maintainer who asked.
    comments = reversed((*incident.comments, *(revision.comments if revision else ())))
    texts = (revision.request if revision else "", incident.body, *(c.body for c in comments))
    linked = (url for text in texts if "://" in text for url in addresses(prose(text)))
    urls = list(dict.fromkeys(url for url in linked if is_attachment(job, url)))
    if not urls:
        return incident
    downloader = Downloader(
        Addresses(job.github.server_url),
        job.deadline.child(_SECONDS),
        job.inputs.token,
        job.event.is_private,
        cache(lambda: [page for number in threads for page in job.github.rendered(number)]),
    )
    files, notes, room = [], [], _TOTAL_BYTES
    for url in urls[:_MOST_FILES]:
        name = unquote(urlsplit(url).path.rpartition("/")[2])
        try:
            if _UNREADABLE.search(name):
                raise NotDownloaded("it is neither text nor a screenshot")
            content = downloader.download(url, min(room, settings.limits.evidence_kb * 1024))
        except NotDownloaded as error:
            notes.append(unread(name, f"{error}.", secrets))
        except OutOfTime:
            notes.append(unread(name, f"downloads may take {_SECONDS} s in all.", secrets))
        else:
            room -= len(content)
            files.append((name, content))
    if more := len(urls[_MOST_FILES:]):
        notes.append(unread(f"{more} more", f"only {_MOST_FILES} are downloaded.", secrets))
    incident = incident.model_copy(update={"findings": (*incident.findings, *notes)})
    return attach(incident, files, settings, secrets, optional=True)
