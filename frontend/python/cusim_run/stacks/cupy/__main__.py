"""cusim-run --setup cupy. A script that comes first does all of this by itself, as needed."""

import importlib
import importlib.util
import sys
from typing import Any

_CANNOT_RUN = 125


def main() -> int:
    if not importlib.util.find_spec("cupy"):
        print(
            f"cusim-run: error: {sys.executable} has no CuPy; run: "
            f"{sys.executable} -m pip install cupy-cuda13x",
            file=sys.stderr,
        )
        return _CANNOT_RUN
    try:
        cupy: Any = importlib.import_module("cupy")
        print("cusim: compiling CuPy's random generators and a first kernel", flush=True)
        cupy.random.default_rng(0).random(1).sum().get()
    except (ImportError, RuntimeError) as error:
        print(f"cusim-run: error: {error.__cause__ or error}", file=sys.stderr)
        return _CANNOT_RUN
    print(f"cusim: CuPy {cupy.__version__} is ready for {sys.executable}")
    return 0


sys.exit(main())
