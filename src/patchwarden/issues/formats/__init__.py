"""One file for each format of evidence."""
