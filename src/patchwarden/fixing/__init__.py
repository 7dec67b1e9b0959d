"""The commands that start from an issue or a patch: run, approve, diagnose, check and replay."""
