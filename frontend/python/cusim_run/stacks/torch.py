"""A CPU build of PyTorch, which gets a "cuda" device: see torch_tensors.py and torch_cuda.py.

Triton's module installs this one, as does a script that cusim-run starts itself. Any other Python
that imports PyTorch is left alone, since its tests may choose their device by is_available().
"""

import functools
import importlib
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path

from cusim_run import imports, library

TESTED: dict[str, tuple[str, ...]] = {}


def _accept_build(spec: ModuleSpec) -> None:
    for folder in spec.submodule_search_locations or []:
        if any(Path(folder, f"lib/libtorch_{gpu}.so").exists() for gpu in ("cuda", "hip")):
            raise RuntimeError(
                "cusim cannot run this build of PyTorch, whose kernels are a GPU's machine code. "
                'Install a CPU build, to which cusim gives a "cuda" device: pip install '
                "--force-reinstall torch --index-url https://download.pytorch.org/whl/cpu"
            )
        library.add_library_folder(folder)


def _add_device(_: object) -> None:
    for part in ("torch_cuda", "torch_tensors"):
        importlib.import_module(f"cusim_run.stacks.{part}").install()


@functools.cache
def install() -> None:
    if spec := getattr(sys.modules.get("torch"), "__spec__", None):
        _accept_build(spec)
    else:
        imports.before("torch", _accept_build)
    imports.after("torch", _add_device)
