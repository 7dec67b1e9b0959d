"""Frozen records that pass between stages, the configuration, and the run store."""
