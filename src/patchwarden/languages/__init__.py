"""All that is particular to one language. `base.py` says what that is, `table.py` lists them."""
