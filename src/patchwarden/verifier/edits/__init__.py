"""Edits to the base's tests: judged by running them, and read only to pair and show them."""
