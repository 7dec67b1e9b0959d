"""The numbered obligations that a patch must meet."""
