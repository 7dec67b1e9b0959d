"""Static rules that a patch must meet before any of it runs."""
