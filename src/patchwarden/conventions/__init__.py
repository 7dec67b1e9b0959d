"""What a project expects of a contribution, read from its trusted commit."""
