"""Reading how the project's own CI runs its tests, from the trusted commit."""
