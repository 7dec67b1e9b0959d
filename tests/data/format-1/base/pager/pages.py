"""Counting and cutting pages."""


def page_count(items, per_page):
    """Return how many pages it takes to show this many items."""
    if per_page < 1:
        raise ValueError("a page holds at least one item")
    return items // per_page


def page(rows, number, per_page):
    """Return one page of rows. Pages are numbered from 1."""
    if not 1 <= number <= page_count(len(rows), per_page):
        raise IndexError(f"there is no page {number}")
    return rows[(number - 1) * per_page : number * per_page]
