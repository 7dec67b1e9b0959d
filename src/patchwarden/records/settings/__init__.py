"""The configuration: one file for each table of `.github/patchwarden.toml`."""
