"""Answer `/patchwarden help`, and any command that is mistyped or out of place."""

from patchwarden.action.tasks.task import NotAuthorised, Task
from patchwarden.action.ticket import Ticket
from patchwarden.action.triggers import Help
from patchwarden.errors import Skipped
from patchwarden.publish.github_comments import post_answer
from patchwarden.records.delivery import Target
from patchwarden.records.result import Result
from patchwarden.runs.context import Options

_COMMANDS = """\
| Begin a comment with | On | To |
|---|---|---|
| `/patchwarden fix`, and any hint | an issue | get a draft pull request that fixes a bug |
| `/patchwarden feature` | an issue | get one that adds behaviour |
| `/patchwarden refactor` | an issue | get one that changes no behaviour |
| `/patchwarden docs` | an issue | get one that changes only documentation |
| `/patchwarden fix anyway` | an issue | go ahead though an open pull request closes it |
| `/patchwarden reproduce` | an issue | get a test that shows it, or questions to ask |
| `/patchwarden diagnose` | an issue | learn the cause |
| `/patchwarden approve DIGEST` | an issue | let a proposal go ahead |
| `/patchwarden reject DIGEST` | an issue | rule a proposal out |
| `/patchwarden revise TEXT` | Patchwarden's pull request | have it changed |
| `/patchwarden check`, and any `#ISSUE` | any pull request | have it tested against its issue |
| `/patchwarden review` | any pull request | get a review |
| `/patchwarden help` | either | see this list |"""


class HelpTask(Task[Help]):
    """The gate answers, so no later stage runs."""

    def authorise(self) -> None:
        if self.trigger.request.by_bot:
            raise NotAuthorised("A bot's comment that is no command gets no answer.")
        super().authorise()

    def admit(self) -> None:
        asked = self.trigger
        if self.may_write:
            text = f"**{asked.why}**\n\n{_COMMANDS}"
            post_answer(self.job.github, asked.number, asked.request.comment, text)
        raise Skipped(asked.why, f"\n{_COMMANDS}")

    def target(self) -> Target:
        return Target(purpose="fix", base_branch="", thread=self.trigger.number)

    def work(self, options: Options, ticket: Ticket) -> Result:
        raise Skipped(self.trigger.why)
