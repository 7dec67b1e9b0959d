"""The linters, formatters and type checkers of the project itself: finding and running them."""
