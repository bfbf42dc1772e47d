"""Python imports this as it starts, since `cusim-run --exec` puts its folder on PYTHONPATH.

Build tools may run any Python, however old, so this file keeps to what they all can read.
"""

import os
import sys

if sys.version_info >= (3, 10):  # noqa: UP036
    import importlib.machinery
    import importlib.util

    import cusim_run.stacks

    cusim_run.stacks.watch()

    # This file has taken the place of the system's own, which must still run.
    _later = [path for path in sys.path if not os.path.isdir(os.path.join(path, "cusim_run"))]
    _hidden = importlib.machinery.PathFinder.find_spec("sitecustomize", _later)
    if _hidden and _hidden.loader:
        sys.modules[__name__] = importlib.util.module_from_spec(_hidden)
        _hidden.loader.exec_module(sys.modules[__name__])
