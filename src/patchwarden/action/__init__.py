"""The GitHub Action: from a workflow's event to a flow, and from its result to the job page.

`main`, `inputs`, `triggers`, `events`, `runner` and `install` use the standard library alone,
so that an event which is not ours is skipped before anything is installed.
"""
