"""Splits a list into pages."""
