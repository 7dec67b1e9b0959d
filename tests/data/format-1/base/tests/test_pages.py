import pytest

from pager.pages import page, page_count


def test_full_pages():
    assert page_count(20, 10) == 2


def test_no_items_no_pages():
    assert page_count(0, 10) == 0


def test_second_page():
    assert page(list("abcd"), 2, 2) == ["c", "d"]


def test_page_size_must_be_positive():
    with pytest.raises(ValueError):
        page_count(5, 0)
