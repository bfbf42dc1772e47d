"""A CPU build of PyTorch, which gets a "cuda" device: see torch_tensors.py and torch_cuda.py.

Triton's module installs this one, too.
"""

import functools
import importlib
import importlib.util
import os
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path

from cusim_run import imports, library

TESTED: dict[str, tuple[str, ...]] = {}


def _is_for_gpu(spec: ModuleSpec) -> bool:
    folders = spec.submodule_search_locations or []
    names = ("libtorch_cuda.so", "libtorch_hip.so")
    return any(Path(folder, "lib", name).exists() for folder in folders for name in names)


def is_for_kernels(spec: ModuleSpec) -> bool:
    """A build's own tools may import PyTorch too, and are best left alone.

    A CPU build comes without Triton, so whoever has installed both means to run kernels.
    """
    if "CUSIM_RUNS_SCRIPT" in os.environ:
        return True
    return not _is_for_gpu(spec) and importlib.util.find_spec("triton") is not None


def _accept_build(spec: ModuleSpec) -> None:
    if _is_for_gpu(spec):
        raise RuntimeError(
            "cusim cannot run this build of PyTorch, whose kernels are a GPU's machine code. "
            'Install a CPU build, to which cusim gives a "cuda" device: see "Start Locally" at '
            "pytorch.org, or use conda-forge's pytorch-cpu"
        )
    for folder in spec.submodule_search_locations or []:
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
