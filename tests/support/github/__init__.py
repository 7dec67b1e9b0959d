"""A fake GitHub on loopback, and GitHub's published API description and example events."""
