"""Setting a worker to work on a disposable copy, within the budgets of a run."""
