"""Talking to a worker."""
