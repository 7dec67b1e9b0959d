"""Commands that set a repository up, and look after its runs."""
