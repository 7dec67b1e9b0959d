"""Reviews on the fake GitHub. Importing this adds the route."""

import re

from tests.support.github.state import ACTED, Answer, route

PULL = 9
HEAD_REF = f"refs/pull/{PULL}/head"


@route("POST", "pulls/{pull_number}/reviews")
def create_review(github, fields, number):
    """Like GitHub, refuse the whole review for one comment that is not in the diff."""
    assert fields["event"] == "COMMENT"
    pull = github.get_pull(None, number)
    base, head = pull["base"]["sha"], pull["head"]["sha"]
    commit = fields.get("commit_id", head)
    if commit not in github.git("rev-list", f"{base}..{head}").split():
        raise Answer(422, "The commitOID is not part of the pull request")
    comments = fields.get("comments", [])
    places = dict(_places(github.git("-c", "core.quotePath=false", "diff", f"{base}...{commit}")))
    if any((c["path"], c["side"], c["line"]) not in places for c in comments):
        raise Answer(422, "Line could not be resolved")
    for c in (comment for comment in comments if "start_line" in comment):
        if c["start_line"] >= c["line"]:
            raise Answer(422, "Start line must precede the end line")
        hunk = places[c["path"], c["side"], c["line"]]
        if places.get((c["path"], c["start_side"], c["start_line"])) != hunk:
            raise Answer(422, "start_line must be part of the same hunk as the line")
    if any(len(part["body"]) > 65536 for part in (fields, *comments)):
        raise Answer(422, "Body is too long")
    login = github.identity["login"]
    for comment in comments:
        github.remark(int(number), login, into=github.review_comments, **comment)
    return github.remark(int(number), login, fields["body"], into=github.reviews)


def _places(diff):
    for file in diff.split("diff --git ")[1:]:
        names = re.findall(r"^(?:--- a|\+\+\+ b)/(.*?)\t?$", file, re.M)
        for hunk in re.findall(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", file, re.M):
            for side, start, count in (("LEFT", *hunk[:2]), ("RIGHT", *hunk[2:])):
                for line in range(int(start), int(start) + int(count or 1)):
                    yield (names[-1], side, line), hunk


class PullRequest:
    """A pull request in a `World`, and its events."""

    def __init__(self, world, files, home=None):
        self.world, self.start = world, "main"
        home = {"full_name": home or world.github.name}
        self.fields = {"number": PULL, "state": "open", "updated_at": ACTED}
        self.fields |= {"head": {"ref": "topic", "repo": home}, "base": {"ref": "main"}}
        world.github.pulls.append(self.fields)
        self.push(files)

    def push(self, files, force=False):
        head = self.world.push("main" if force else self.start, files, to="topic")
        self.world.github.git("update-ref", HEAD_REF, head)
        self.start = "topic"

    def event(self, action="synchronize", **more):
        pull = self.world.github.get_pull(None, PULL)
        pull = {**pull, "head": dict(pull["head"]), "base": dict(pull["base"])}
        return self.world.event("pull_request", action, number=PULL, pull_request=pull, **more)

    def labelled(self):
        return self.event("labeled", label={"name": "patchwarden:review"})

    def commented(self, **more):
        return self.world.commented("/patchwarden review", self.fields, **more)
