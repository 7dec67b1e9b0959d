"""Patchwarden: the model proposes, the controller decides."""
