"""Installed as deep_ep.py, for folders whose .pth files Python ignores, such as those of PYTHONPATH."""

import importlib
import sys

from wheelhouse_ep._import_hook import install

install()
# The import that is under way returns whatever has then taken this module's place.
del sys.modules[__name__]
importlib.import_module(__name__)
