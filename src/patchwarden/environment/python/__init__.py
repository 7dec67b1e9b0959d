"""Python projects, tested with pytest."""
