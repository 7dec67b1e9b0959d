"""Patchwarden: the model proposes, the controller decides."""

__version__ = "0.1.0"
