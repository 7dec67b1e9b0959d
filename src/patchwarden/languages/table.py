"""The languages. Where a folder holds more than one, the first is used."""

from patchwarden.languages.base import Language
from patchwarden.languages.generic import generic
from patchwarden.languages.go import GO
from patchwarden.languages.javascript import JAVASCRIPT
from patchwarden.languages.python import PYTHON

_DETECTED = (PYTHON, GO, JAVASCRIPT)

LANGUAGES: tuple[Language, ...] = (generic(_DETECTED), *_DETECTED)
