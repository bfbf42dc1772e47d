"""NVIDIA's own bindings: cuda.bindings and cuda.core."""

import ctypes
import os
import sys
from typing import Any

from cusim_run import imports, library

TESTED = {"cuda-bindings": ("13.5.1",), "cuda-core": ("1.3.1",)}

_NOT_SUPPORTED = 801
_refusals = []  # ctypes frees a callback along with its last reference


def _refusal(name: str) -> Any:
    def refuse() -> int:
        library.note(f"cusim lacks {name}, so the call fails with cudaErrorNotSupported")
        return _NOT_SUPPORTED

    _refusals.append(ctypes.CFUNCTYPE(ctypes.c_int)(refuse))
    return _refusals[-1]


def _replace_runtime(wrappers: Any) -> None:
    """This module has NVIDIA's runtime linked into it, which cannot run on cusim's driver.

    Cython's other modules reach it through a table of pointers, which they have yet to read. Those
    now lead to cusim's functions, whose parameters are those of CUDA 13.
    """
    if not sys.modules["cuda.bindings"].__version__.startswith("13."):
        return
    per_thread = os.environ.get("CUDA_PYTHON_CUDA_PER_THREAD_DEFAULT_STREAM", "0") != "0"
    cusim = library.load()
    for wrapper, pointer in wrappers.__pyx_capi__.items():
        if wrapper.startswith("_cuda"):
            name = wrapper[1:]
            symbols = [f"{name}_ptds", f"{name}_ptsz", name] if per_thread else [name]
            found = [cusim[symbol] for symbol in symbols if hasattr(cusim, symbol)]
            function = found[0] if found else _refusal(name)
            ctypes.pythonapi.PyCapsule_SetPointer(ctypes.py_object(pointer), function)


def _mark_cache_keys(files: Any) -> None:
    """A run on a real GPU may use the same folder, and must not find cusim's IR there."""
    own, mark = files._as_key_bytes, os.fsencode(library.cache_folder("cuda.core"))
    files._as_key_bytes = lambda key: mark + own(key)


def install() -> None:
    imports.after("cuda.core.utils._program_cache._file_stream", _mark_cache_keys)
    imports.after("cuda.bindings._internal.runtime", _replace_runtime)
    imports.after("cuda.core._utils.cuda_utils", lambda it: library.explain_lacks(it.CUDAError))
