"""Verifies a run's record, admits its patch again, and then publishes it."""
