"""Git, GitHub, processes, deadlines and secrets: effects, and no decisions."""
