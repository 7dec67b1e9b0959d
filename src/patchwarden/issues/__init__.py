"""Taking text in: issues, logs, alerts and patch files."""
