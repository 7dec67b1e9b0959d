"""Generated from tools/captions.tmpl. Do not edit."""


def caption_en(number, per_page):
    first = (number - 1) * per_page
    return f"Results {first} to {number * per_page}"


def caption_de(number, per_page):
    first = (number - 1) * per_page
    return f"Treffer {first} bis {number * per_page}"
