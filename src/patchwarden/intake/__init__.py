"""From an issue, a log or a patch file to bounded, cleaned input."""
