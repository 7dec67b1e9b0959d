"""The ecosystems. Where a folder holds more than one, the first is used."""

from patchwarden.environment.custom import custom
from patchwarden.environment.ecosystem import Ecosystem
from patchwarden.environment.go.detect import GO
from patchwarden.environment.node.detect import NODE
from patchwarden.environment.python.detect import PYTHON

_DETECTED = (PYTHON, GO, NODE)

ECOSYSTEMS: tuple[Ecosystem, ...] = (custom(_DETECTED), *_DETECTED)
