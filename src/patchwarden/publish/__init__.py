"""Payloads, and sending them to GitHub."""
