"""Reviewed commands: the registry, the checks on a call, and the executor."""
