"""The formats of evidence."""
