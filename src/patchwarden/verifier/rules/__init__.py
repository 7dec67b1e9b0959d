"""The rules that read a patch, one to a file. table.py lists them."""
