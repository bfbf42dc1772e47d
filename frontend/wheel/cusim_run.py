"""After a pip install, `import cusim_run` finds this file, which gives way to the real package."""

import importlib.machinery
import importlib.util
import sys

import cusim_wheel

_glue = str(cusim_wheel.prefix() / "share/cusim/python")
_spec = importlib.machinery.PathFinder.find_spec(__name__, [_glue])
assert _spec and _spec.loader
sys.modules[__name__] = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(sys.modules[__name__])
