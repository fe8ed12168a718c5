"""Lets verl's modules be imported without a package that they need. Nothing of that package can run."""

import importlib.abc
import importlib.machinery
import sys
from unittest import mock


class _Finder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self, packages):
        self.packages = packages

    def find_spec(self, name, path, target=None):
        if name.partition(".")[0] in self.packages:
            return importlib.machinery.ModuleSpec(name, self, is_package=True)
        return None

    def create_module(self, spec):
        return mock.MagicMock(__version__="0.20.0", __spec__=spec, __path__=[], __name__=spec.name)

    def exec_module(self, module):
        pass


def pretend(*packages):
    sys.meta_path.insert(0, _Finder(packages))
