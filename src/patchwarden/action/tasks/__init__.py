"""One module for each thing that the Action can do, and one row for it in `table.py`."""
