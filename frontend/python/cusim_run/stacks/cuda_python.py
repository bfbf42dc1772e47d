"""NVIDIA's own bindings: cuda.bindings and cuda.core."""

import ctypes
import os
import sys
from typing import Any

from cusim_run import imports, library, modes

TESTED = {"cuda-bindings": ("13.5.1",), "cuda-core": ("1.3.1",)}

_NOT_SUPPORTED = 801
_functions: list[Any] = []  # ctypes frees a callback along with its last reference


def _redirect(wrappers: Any, name: str, function: Any) -> None:
    """Cython's modules call each other through tables of pointers, read when they are imported."""
    _functions.append(function)
    ctypes.pythonapi.PyCapsule_SetPointer(ctypes.py_object(wrappers.__pyx_capi__[name]), function)


def _refusal(name: str) -> Any:
    def refuse() -> int:
        library.note(f"cusim lacks {name}, so the call fails with cudaErrorNotSupported")
        return _NOT_SUPPORTED

    return ctypes.CFUNCTYPE(ctypes.c_int)(refuse)


def _replace_runtime(wrappers: Any) -> None:
    """This module has NVIDIA's runtime linked into it, which cannot run on cusim's driver."""
    # cusim's functions have the parameters of CUDA 13.
    if not sys.modules["cuda.bindings"].__version__.startswith("13."):
        return
    per_thread = os.environ.get("CUDA_PYTHON_CUDA_PER_THREAD_DEFAULT_STREAM", "0") != "0"
    cusim = library.load()
    for wrapper in wrappers.__pyx_capi__:
        if wrapper.startswith("_cuda"):
            name = wrapper[1:]
            symbols = [f"{name}_ptds", f"{name}_ptsz", name] if per_thread else [name]
            found = [cusim[symbol] for symbol in symbols if hasattr(cusim, symbol)]
            _redirect(wrappers, wrapper, found[0] if found else _refusal(name))


def _mark_sources(wrappers: Any) -> None:
    """Findings then name the script's lines for a source that NVRTC is given as a string."""
    from cusim_run import literals

    pointer, number = ctypes.c_void_p, ctypes.c_int
    kind = ctypes.CFUNCTYPE(number, pointer, ctypes.c_char_p, pointer, number, pointer, pointer)
    create = kind(("nvrtcCreateProgram", library.load()))

    def create_marked(program: int, source: bytes | None, *rest: Any) -> Any:
        return create(program, source and os.fsencode(literals.marked(os.fsdecode(source))), *rest)

    _redirect(wrappers, "_nvrtcCreateProgram", kind(create_marked))


def _mark_cache_keys(files: Any) -> None:
    """A run on a real GPU may use the same folder, and must not find cusim's IR there."""
    own, mark = files._as_key_bytes, os.fsencode(modes.cache_folder("cuda.core"))
    files._as_key_bytes = lambda key: mark + own(key)


def install() -> None:
    imports.after("cuda.core.utils._program_cache._file_stream", _mark_cache_keys)
    imports.after("cuda.bindings._internal.nvrtc", _mark_sources)
    imports.after("cuda.bindings._internal.runtime", _replace_runtime)
    imports.after("cuda.core._utils.cuda_utils", lambda it: library.explain_lacks(it.CUDAError))
