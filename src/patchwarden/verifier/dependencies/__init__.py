"""Testing a patch on its own dependencies, where they can be installed safely."""
