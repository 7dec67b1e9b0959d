"""Reviewing a pull request: plan by rules, ask task by task, and check every finding."""
