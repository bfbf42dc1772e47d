"""NVIDIA's own bindings: cuda.bindings and cuda.core."""

from cusim_run import imports, library

TESTED = {"cuda-bindings": ("13.5.1",), "cuda-core": ("1.3.1",)}


def install() -> None:
    imports.after("cuda.core._utils.cuda_utils", lambda it: library.explain_lacks(it.CUDAError))
