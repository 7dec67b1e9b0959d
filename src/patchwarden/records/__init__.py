"""The stored formats, and nothing else."""
