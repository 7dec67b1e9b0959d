"""A read-only investigation, whose every citation is checked by code."""
