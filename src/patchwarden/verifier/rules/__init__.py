"""The rules that read a patch. table.py lists them."""
