"""Load the models of earlier releases, with their old answers. Only this may import any model."""

from importlib import import_module
from pkgutil import walk_packages

from .steps import FROM_FORMAT_1, FROM_FORMAT_2, FROM_FORMAT_3

MIGRATIONS = {1: FROM_FORMAT_1, 2: FROM_FORMAT_2, 3: FROM_FORMAT_3}

for _module in walk_packages(__path__, f"{__name__}."):
    import_module(_module.name)
