"""The ecosystems. Where a folder holds more than one, the first is used."""

from patchwarden.environment.ecosystem import Ecosystem
from patchwarden.environment.python.detect import PYTHON

ECOSYSTEMS: tuple[Ecosystem, ...] = (PYTHON,)
