"""Sets up each stack just before a script first imports it.

The module of a stack's name in this folder has `install()`, and `TESTED`, which maps the names of
its distributions to the versions that cusim's tests run.
"""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

from cusim_run import imports, modes

# The modules whose import starts each stack.
STACKS = {
    "cuda.bindings": "cuda_python",
    "cuda.core": "cuda_python",
    "cuda.pathfinder": "cuda_python",
    "numba.cuda": "numba",
    "numba_cuda_mlir": "numba",
    "pycuda": "pycuda",
    "cupy": "cupy",
    "cupy_backends": "cupy",
    "cupyx": "cupy",
    "triton": "triton",
    "torch": "torch",
}

_installed: set[str] = set()


def _check_versions(tested: dict[str, tuple[str, ...]]) -> None:
    from importlib import metadata

    from cusim_run import library

    for distribution, versions in tested.items():
        for found in metadata.distributions(name=distribution):
            if found.version.partition("+")[0] not in versions:
                library.note(
                    f"{distribution} {found.version} is untested with cusim; if anything fails, "
                    f"run: pip install {distribution}=={versions[-1]}"
                )
            break


def _start(spec: ModuleSpec) -> None:
    from cusim_run import library
    from cusim_run.stacks import torch

    if spec.name == "torch" and not torch.is_for_kernels(spec):
        return
    for folder in spec.submodule_search_locations or []:
        library.add_library_folder(folder)
    if "cusim_run.pytest_plugin" in sys.modules:
        sys.modules["cusim_run.pytest_plugin"].hold_findings()
    name = STACKS[spec.name]
    if name not in _installed:
        stack = importlib.import_module(f"{__name__}.{name}")
        _check_versions(stack.TESTED)
        stack.install()
        _installed.add(name)


def _add_plugin(config: ModuleType) -> None:
    """PYTEST_PLUGINS would also reach, and break, a child that is given another PYTHONPATH."""
    vars(config)["default_plugins"] += ("cusim_run.pytest_plugin",)


def watch() -> None:
    sys.meta_path.insert(0, imports.Finder())
    for module in STACKS:
        imports.before(module, _start)
    imports.after("_pytest.config", _add_plugin)
    if modes.has_coverage():
        modes.watch_sudden_exit()
