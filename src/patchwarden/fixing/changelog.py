"""Adding the changelog's entry to a model's edits, before policy and the proof see them."""

import re
from collections.abc import Sequence

from patchwarden.conventions.changelog import find_changelog
from patchwarden.conventions.files import Files
from patchwarden.conventions.news import News
from patchwarden.conventions.titles import bare
from patchwarden.fixing.brief import AgentTask
from patchwarden.host.repository import FILE, Entry
from patchwarden.languages.roles import role_of
from patchwarden.publish.commit import issue_number
from patchwarden.publish.markdown import fit
from patchwarden.records.patch import AllowedPatch, Candidate
from patchwarden.verifier.verifier import Verifier

_LONGEST = 400
_MARKS = re.compile(r"^(?:[-*+#>=:.|]+(?: |$))+")


def with_entry(
    verifier: Verifier, task: AgentTask, edits: Candidate, said: Sequence[str]
) -> Candidate:
    """Return the edits with an entry in the model's words, `said`, or else in the issue's.

    An entry is a courtesy: one that could cost the patch its verdict is left out.
    """
    project, base = verifier.project, task.base
    repository, settings = project.repository, project.settings
    paths = [change.path for change in edits.changes]
    sources = tuple(change.path for change in edits.changes if change.role == "source")
    if not settings.pull_request.changelog or not 0 < len(paths) < settings.limits.patch_files:
        return edits
    changelog = find_changelog(Files(repository, base.tree, base.hidden), sources)
    # The model, or an earlier commit of the pull request, may have seen to it.
    if not changelog or any(f"{path}/".startswith(f"{changelog.place}/") for path in paths):
        return edits
    for text in _wordings(verifier, task, said):
        news = News(task.kind, text, issue_number(task.incident), sources)
        if (written := changelog.write(news)) is None:
            break
        path, content = written
        unapproved = task.approved and task.plan and path not in task.plan.paths
        if unapproved or role_of(path, settings.layout) != "docs":
            break
        entry = {path: Entry(FILE, repository.store(content))}
        # Judged alone and off the record, since a refusal here is not the model's.
        if isinstance(Verifier(project).admit(repository.edit(base.tree, entry)), AllowedPatch):
            return verifier.derive(repository.edit(edits.tree, entry))
    return edits


def _wordings(verifier: Verifier, task: AgentTask, said: Sequence[str]) -> list[str]:
    texts = list(said[:1])
    # The title of a failed run says nothing to users. A revision keeps the entry that it has.
    if task.incident.kind == "issue" and not task.incident.revision:
        title = bare(task.incident.title)
        names_fault = task.kind == "fix" and not title.lower().startswith("fix")
        texts.append(f"Fix: {title}" if names_fault else title)
    lines = ["".join(filter(str.isprintable, " ".join(text.split()))) for text in texts]
    # What would begin a list, a heading or a directive is no part of a sentence.
    lines = [fit(_MARKS.sub("", line), _LONGEST) for line in lines]
    privacy = verifier.run.log.privacy if verifier.run else None
    public = [line for line in lines if line and (not privacy or privacy.text(line) == line)]
    return [line if line[-1] in ".?!…" else f"{line}." for line in public]
