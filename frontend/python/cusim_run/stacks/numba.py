"""numba-cuda and numba-cuda-mlir. Both run as they are; this has them name lines and arrays.

frontend/prepare/numba.c describes the remarks, which tell it what the IR cannot.
"""

import functools
import os
import re
import sys
from collections.abc import Callable
from typing import Any

from cusim_run import imports, library

TESTED = {"numba-cuda": ("0.30.4",), "numba-cuda-mlir": ("0.6.1",)}


def _then(owner: Any, method: str, action: Callable[..., None]) -> None:
    """Calls the action after each call of the method, with the same arguments."""
    original = getattr(owner, method)

    @functools.wraps(original)
    def extended(*arguments: Any) -> None:
        original(*arguments)
        action(*arguments)

    setattr(owner, method, extended)


def _name_of(lower: Any, variable: Any) -> str:
    """The user's name for a variable of Numba's, or "" for a temporary."""
    name: str = variable.name.partition(".")[0]
    if name in lower.func_ir.func_id.code.co_varnames:
        return name
    # `tile` in an inlined function has become `step_v3_tile`, and `$8load` `step_v3__v8load`.
    name = re.sub(r"^\w+_v\d+_(_v\d.*)?", "", name)
    if name.isidentifier():
        return name
    value = lower.func_ir._definitions.get(variable.name, [None])[0]
    return str(value.name) if type(value).__name__ in ("Global", "FreeVar") else ""


def _array_assigned(lower: Any, statement: Any) -> Any:
    """The type of the array that the statement gives a name to, or None."""
    if type(statement).__name__ != "Assign":
        return None
    kind = lower.fndesc.typemap[statement.target.name]
    return kind if type(kind).__name__ == "Array" and _name_of(lower, statement.target) else None


def _move_cache(cache: Any, _function: Any) -> None:
    """The files of cache=True would hold IR where a run on a GPU looks for a cubin."""
    usual = os.path.abspath(cache.locator.get_cache_path())
    cache.locator.get_cache_path = lambda: library.cache_folder("numba") + usual


# numba-cuda


def _record_lines(lower: Any) -> None:
    """As lineinfo=True would, but also in the functions that Numba compiles by itself."""
    from numba.cuda.debuginfo import CUDADIBuilder
    from numba.cuda.misc.firstlinefinder import get_func_def_lineno

    start = lower.func_ir.loc
    if not lower.context.enable_debuginfo:
        lower.defn_loc = start.with_lineno(
            get_func_def_lineno(lower.func_ir.func_id.func) or start.line
        )
        lower.debuginfo = CUDADIBuilder(lower.module, start.filename, lower.context, True)
        lower.debuginfo.mark_variable = lambda *_, **__: None
        lower.debuginfo._var_type = lambda *_, **__: None
    shown = lower.defn_loc.line

    # Numba takes the lines of what it inlines for this function's own, whatever their file.
    def choose_line(line: int) -> int:
        nonlocal shown
        if lower.loc.filename == start.filename:
            shown = max(line, lower.defn_loc.line) if line >= start.line else line
        return int(shown)

    lower._adjust_line_if_prologue = choose_line


def _remark(lower: Any, text: str, operands: list[Any]) -> None:
    from llvmlite import ir

    signature = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
    lower.builder.asm(signature, _as_comment(text), ",".join("l" * len(operands)), operands, True)


def _as_comment(text: str) -> str:
    return f"// cusim {text}"


def _remark_on_indices(lower: Any, verb: str, array: Any, index: Any) -> None:
    from numba.cuda import cgutils, types

    kind, index_kind = lower.typeof(array.name), index and lower.typeof(index.name)
    is_tuple = isinstance(index_kind, types.BaseTuple)
    kinds = list(index_kind) if is_tuple else [index_kind]
    if not isinstance(kind, types.Array) or not 0 < kind.ndim == len(kinds):
        return
    if not all(isinstance(each, types.Integer) for each in kinds):
        return
    builder, value = lower.builder, lower.loadvar(index.name)
    indices = cgutils.unpack_tuple(builder, value, kind.ndim) if is_tuple else [value]
    fields = lower.context.make_array(kind)(lower.context, builder, lower.loadvar(array.name))
    operands = []
    for each, its_kind, length in zip(indices, kinds, cgutils.unpack_tuple(builder, fields.shape)):
        operands += [lower.context.cast(builder, each, its_kind, types.intp), length]
    _remark(lower, f"{verb} {_name_of(lower, array) or '(...)'}", operands)


def _remark_on_statement(lower: Any, statement: Any) -> None:
    from numba.cuda import cgutils

    access = getattr(statement, "value", None)
    if type(statement).__name__ == "SetItem":
        _remark_on_indices(lower, "writes", statement.target, statement.index)
    elif type(statement).__name__ == "StaticSetItem":
        _remark_on_indices(lower, "writes", statement.target, statement.index_var)
    elif getattr(access, "op", "") == "getitem":
        _remark_on_indices(lower, "reads", access.value, access.index)
    elif getattr(access, "op", "") == "static_getitem":
        _remark_on_indices(lower, "reads", access.value, access.index_var)
    if kind := _array_assigned(lower, statement):
        context, value = lower.context, lower.loadvar(statement.target.name)
        fields = context.make_array(kind)(context, lower.builder, value)
        size = context.get_abi_sizeof(context.get_data_type(kind.dtype))
        strides = cgutils.unpack_tuple(lower.builder, fields.strides)
        _remark(lower, f"array {_name_of(lower, statement.target)} {size} 1", [fields.data, *strides])


def _extend_lowering(lowering: Any) -> None:
    _then(lowering.CUDALower, "init", _record_lines)
    _then(lowering.CUDALower, "lower_inst", _remark_on_statement)


def _find_runtime_calls(dispatcher: Any) -> None:
    """Numba links its own runtime if the PTX declares one of that's functions."""
    original = dispatcher._Kernel.maybe_link_nrt

    def search_ir(kernel: Any, link: Any, context: Any, text: str) -> None:
        names = re.findall(r"^declare .*@(NRT_\w+)\(", text, re.MULTILINE)
        original(kernel, link, context, "".join(f".extern .func {name}();" for name in names))

    dispatcher._Kernel.maybe_link_nrt = search_ir


def _check_target(cuda: Any) -> None:
    library.add_library_folder(sys.modules["numba"].__path__[0])
    if cuda.config.ENABLE_CUDASIM:
        library.note("Numba's own simulator runs these kernels: unset NUMBA_ENABLE_CUDASIM")


# numba-cuda-mlir


def _default_to_lines(lowering: Any) -> None:
    original = lowering.MLIRLower.__init__

    def initialise(lower: Any, context: Any, function: Any, body: Any, metadata: Any) -> None:
        options = metadata["targetoptions"]
        options["lineinfo"] = options.get("lineinfo") or not options.get("debug")
        original(lower, context, function, body, metadata)

    lowering.MLIRLower.__init__ = initialise
    _then(lowering.MLIRLower, "lower_inst", _remark_in_mlir)


def _remark_in_mlir(lower: Any, statement: Any) -> None:
    if not (kind := _array_assigned(lower, statement)):
        return
    from numba_cuda_mlir._mlir import ir
    from numba_cuda_mlir._mlir.dialects import arith, llvm, memref
    from numba_cuda_mlir.array_storage import ArrayStorageLayout

    array, layout = lower.load_var(statement.target), ArrayStorageLayout(kind)
    if not isinstance(getattr(array, "type", None), ir.MemRefType):
        return
    strides = list(memref.ExtractStridedMetadataOp(array).strides)
    operands = [
        arith.index_cast(ir.IntegerType.get_signless(64), each)
        for each in [memref.extract_aligned_pointer_as_index(array), *strides]
    ]
    unit = 1 if layout.byte_addressed else layout.itemsize
    text = _as_comment(f"array {_name_of(lower, statement.target)} {layout.itemsize} {unit}")
    llvm.inline_asm(None, operands, text, ",".join("l" * len(operands)), has_side_effects=True)


def install() -> None:
    imports.after("numba.cuda", _check_target)
    imports.after("numba.cuda.lowering", _extend_lowering)
    imports.after("numba.cuda.dispatcher", _find_runtime_calls)
    imports.after("numba_cuda_mlir.mlir_lowering", _default_to_lines)
    for package in ("numba.cuda", "numba_cuda_mlir.numba_cuda"):
        imports.after(f"{package}.core.caching", lambda it: _then(it.CacheImpl, "__init__", _move_cache))
