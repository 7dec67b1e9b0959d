"""Preparing an image for a project, and running its trees in containers."""
