"""One rule to a file, named as in its findings and in docs/rules.md."""
