"""Triton keeps NVIDIA's back end and launcher, but hands its LLVM IR to cusim in place of ptxas."""

import ctypes
import functools
import inspect
import re
import sys
import traceback
from collections.abc import Callable
from typing import Any

from cusim_run import declarations, imports, library, modes
from cusim_run.stacks import torch

TESTED = {"triton": ("3.6.0", "3.9.0")}


def _wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """The wrapper gets the original function before its arguments."""
    original = getattr(owner, name)
    setattr(owner, name, functools.wraps(original)(lambda *a, **k: wrapper(original, *a, **k)))


def _name_parameters(make_llir: Any, backend: Any, module: Any, *others: Any) -> str:
    """The IR has lost their names, which the stage before it still has in their locations."""
    heading = re.search(r"tt\.func public .*", str(module))
    parameters = re.split(r"%[\w.$-]+: ", heading[0] if heading else "")[1:]
    names = iter(re.search(r'loc\("([\w.]+)"\(', each) for each in parameters)

    def add_name(number: re.Match[str]) -> str:
        name = next(names, None)
        return f' "cusim.name"="{name[1]}"{number[0]}' if name else number[0]

    def add_names(definition: re.Match[str]) -> str:
        named = re.sub(r" %\d+(?=[,)])", add_name, definition[0])
        return re.sub(r" #\d+", r'\g<0> "cusim.triton"', named, count=1)

    return re.sub(r"(?m)^define ptx_kernel .*", add_names, make_llir(backend, module, *others))


def _keep_ir(backend: Any, ir: str, metadata: dict[str, Any], *others: Any) -> str:
    metadata["name"] = re.findall(r'(?m)^define ptx_kernel void @"?([^"(]+)', ir)[0]
    return ir


def _link(backend: Any, ir: str, metadata: Any, options: Any, capability: int) -> bytes:
    linker, job, size = ctypes.CDLL("libnvJitLink.so.13"), ctypes.c_void_p(), ctypes.c_size_t()
    flags = (ctypes.c_char_p * 3)(
        b"-lto",
        b"-arch=sm_%d%s" % (capability, b"a" if capability >= 90 else b""),
        b"-fma=%d" % options.enable_fp_fusion,
    )
    text, any_input = ir.encode(), 10
    failed = (
        linker.nvJitLinkCreate(ctypes.byref(job), len(flags), flags)
        or linker.nvJitLinkAddData(job, any_input, text, ctypes.c_size_t(len(text)), b"Triton's IR")
        or linker.nvJitLinkComplete(job)
    )
    getter = "nvJitLinkGetErrorLog" if failed else "nvJitLinkGetLinkedCubin"
    linker[getter + "Size"](job, ctypes.byref(size))
    result = ctypes.create_string_buffer(size.value + 1)
    linker[getter](job, result)
    linker.nvJitLinkDestroy(ctypes.byref(job))
    if failed:
        raise RuntimeError(f"cusim cannot take {metadata['name']}: {result.value.decode()}")
    return result.value


def _optimise_least(optimise: Any, module: Any, _level: Any, *others: Any, **named: Any) -> None:
    """For coverage, since LLVM would remove short branches and move code across the others."""
    optimise(module, sys.modules["triton._C.libtriton"].llvm.OPTIMIZE_O0, *others, **named)


def _hash_with_path(own: Any, source: Any) -> str:
    """For coverage, or a copy of a kernel would count for the file of the original."""
    return f"{own(source)}-{source.fn.fn.__code__.co_filename}"


def _change_compiler(compiler: Any) -> None:
    backend = compiler.CUDABackend
    _wrap(backend, "make_llir", _name_parameters)
    backend.make_ptx, backend.make_cubin = _keep_ir, _link
    if modes.has_coverage():
        _wrap(compiler.llvm, "optimize_module", _optimise_least)


def _launch(launch: Any, *arguments: Any) -> None:
    """It waits, since PyTorch will use the tensors with no thought of streams."""
    tensors = sys.modules.get("cusim_run.stacks.torch_tensors")
    if not tensors:
        launch(*arguments)
        return
    with tensors.Launching():
        launch(*arguments)
    tensors.torch_cuda.synchronize()


def _change_driver(driver: Any) -> None:
    driver.libcuda_dirs = lambda: [str(library.PREFIX / "lib/cusim")]
    _wrap(driver.CudaLauncher, "__call__", _launch)
    is_active = driver.CudaDriver.is_active
    driver.CudaDriver.is_active = staticmethod(lambda: torch.install() or is_active())


def _change_cache(knobs: Any) -> None:
    """Neither a variable nor the script may send cusim's IR where a GPU would look for code."""
    folder = modes.cache_folder("triton")

    def fixed(value: str | None) -> property:
        return property(lambda _: value, lambda *_: None, lambda _: None)

    type(knobs.cache).dir, type(knobs.cache).manager_class = fixed(folder), fixed(None)


def _change_benchmarks(testing: Any) -> None:
    """A time would mean nothing. With equal ones, the autotuner takes the first that can run."""

    def run_once(measure: Any, *arguments: Any, **named: Any) -> Any:
        given = inspect.signature(measure).bind(*arguments, **named).arguments
        for tensor in given.get("grad_to_none") or []:
            tensor.grad = None
        given["fn"]()
        mode = given.get("return_mode", "mean")
        return testing._summarize_statistics([1.0], given.get("quantiles"), mode)

    for name in list(vars(testing)):
        if name.startswith("do_bench"):
            _wrap(testing, name, run_once)


def _interpret(call: Any, *arguments: Any, **named: Any) -> Any:
    """Triton's own interpreter needs the tensors' addresses on the host."""
    library.note("TRITON_INTERPRET is set, so cusim neither runs nor checks Triton's kernels")
    with sys.modules["torch"]._C.DisableTorchFunction():
        return call(*arguments, **named)


def install() -> None:
    # PyTorch imports Triton unasked, as for an optimiser. That is no reason to refuse a build for a
    # GPU, which can wait for the first use of Triton's driver.
    callers = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(None))
    if not any(name.startswith("torch.") for name in callers):
        torch.install()
    imports.after("triton.knobs", _change_cache)
    imports.after("triton.backends.nvidia.compiler", _change_compiler)
    imports.after("triton.backends.nvidia.driver", _change_driver)
    imports.after(
        "triton.runtime.jit", lambda it: declarations.declare_functions(it.JITFunction, "fn")
    )
    if modes.has_coverage():
        imports.after(
            "triton.compiler.compiler", lambda it: _wrap(it.ASTSource, "hash", _hash_with_path)
        )
    imports.after("triton.testing", _change_benchmarks)
    imports.after(
        "triton.runtime.interpreter", lambda it: _wrap(it.GridExecutor, "__call__", _interpret)
    )
