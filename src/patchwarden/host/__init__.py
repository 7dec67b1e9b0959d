"""Git, containers, processes and GitHub: effects, with no decisions."""
