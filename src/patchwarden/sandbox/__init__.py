"""Containers, images, services and the suite runner."""
