"""Copied into the prepared image and run there, on Python 3.8 or later; never imported here."""
