"""CuPy, as its wheel comes.

It compiles most of its kernels with NVRTC when they are first used. The rest of the wheel's device
code is machine code, and its CUDA runtime is linked in statically. Each is replaced here.
"""

import atexit
import os
import re
from typing import Any, NoReturn

from cusim_run import imports, library, modes
from cusim_run.stacks.cupy import generators, lines, pool, sorting

TESTED = {"cupy-cuda13x": ("14.2.0",), "cupy": ("14.2.0",)}

_EXCEPTIONS = {
    "cupy_backends.cuda.api.runtime": "CUDARuntimeError",
    "cupy_backends.cuda.api.driver": "CUDADriverError",
    "cupy_backends.cuda.libs.cublas": "CUBLASError",
    "cupy_backends.cuda.libs.curand": "CURANDError",
    "cupy_backends.cuda.libs.cusolver": "CUSOLVERError",
    "cupy_backends.cuda.libs.cusparse": "CuSparseError",
    "cupy.cuda.cufft": "CuFFTError",
}


def _name_toolkit(environment: Any) -> None:
    """CuPy would guess its folder from that of NVRTC."""
    environment._cuda_path = str(library.PREFIX / "lib/cusim/toolkit")


def _require_cuda_13(driver: Any) -> None:
    if driver.get_build_version() // 1000 != 13:
        raise ImportError(
            "cusim needs a CuPy that was built for CUDA 13; uninstall this one, and run: "
            "pip install cupy-cuda13x"
        )


def _replace_runtime(module: Any) -> None:
    error = library.redirect_functions(module.__file__)
    if error:
        raise ImportError(
            f"cusim cannot take the place of the CUDA runtime in {module.__file__}, since {error}; "
            "use CuPy's own wheel: pip install cupy-cuda13x"
        )


def _decline_cub(cub: Any) -> None:
    """CuPy uses a kernel of its own for whatever its CUB module declines."""

    def refuse(*_: Any, **__: Any) -> NoReturn:
        raise NotImplementedError(
            "cusim cannot run cupy.cuda.cub, which is machine code; use cupy.sum and its kin"
        )

    cub.cub_reduction = cub.cub_scan = cub.cub_histogram = lambda *_, **__: None
    cub.device_reduce = cub.device_segmented_reduce = refuse
    cub.device_scan = cub.device_histogram = refuse


def _refuse_nccl(_: Any) -> None:
    """CuPy then says that NCCL is not available, which scripts and its own reports ask."""
    raise ImportError("cusim does not support NCCL")


def _shorten_jitify(jitify: Any) -> None:
    """Jitify runs NVRTC once for each header, and warms up with hundreds.

    It hides from NVRTC only the folders that are given with -I. With the long spelling, NVRTC finds
    those headers by itself, and Jitify is left with its imitations of the standard ones.
    """
    _replace_runtime(jitify)
    load = jitify.jitify
    from_cccl = ["limits", "tuple", "type_traits", "utility"]
    headers = dict.fromkeys(from_cccl, "#include <cupy/cuda_workaround.h>\n")
    jitify._init_module = lambda: jitify._add_sources({"jitify_preinclude.h": "", **headers}, True)
    jitify.jitify = lambda source, options: load(
        source, tuple(re.sub("^-I", "--include-path=", option) for option in options)
    )


def install() -> None:
    os.environ["CUPY_CACHE_DIR"] = modes.cache_folder("cupy")
    # Its reductions through CUB's headers give the same results, and are slow to compile.
    os.environ.setdefault("CUPY_ACCELERATORS", "")
    imports.after("cupy._environment", _name_toolkit)
    imports.after("cupy_backends.cuda.api.driver", _require_cuda_13)
    imports.after("cupy_backends.cuda.api.runtime", _replace_runtime)
    imports.before("cupy_backends.cuda.libs.nccl", _refuse_nccl)
    imports.after("cupy.cuda.jitify", _shorten_jitify)
    imports.after("cupy.cuda.cub", _decline_cub)
    imports.after("cupy.cuda.thrust", sorting.replace_thrust)
    imports.after("cupy.random._generator_api", generators.compile_on_first_use)
    imports.after("cupy.cuda.compiler", lines.mark_literals)
    imports.after("cupyx.jit._compile", lines.mark_statements)
    if library.is_checking("memory") or library.is_checking("init"):
        imports.after("cupy.cuda", pool.separate_arrays)
    for module in _EXCEPTIONS:
        imports.after(module, lambda it: library.explain_lacks(vars(it)[_EXCEPTIONS[it.__name__]]))
    # After a fault, each array and kernel that Python then destroys would print a traceback.
    atexit.register(library.load().cusimRecoverDevices)
