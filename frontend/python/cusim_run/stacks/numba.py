"""numba-cuda and numba-cuda-mlir. Both run as they are; this has them name lines and arrays.

frontend/prepare/numba.c describes the remarks, which tell it what the IR cannot.
"""

import functools
import os
import re
import sys
from collections.abc import Callable
from typing import Any

from cusim_run import declarations, imports, library, modes
from cusim_run.stacks import numba_values

TESTED = {"numba-cuda": ("0.30.4",), "numba-cuda-mlir": ("0.6.1",)}

_TUPLES = ("Tuple", "UniTuple")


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
    return str(value.name) if _is_a(value, "Global", "FreeVar") else ""


def _is_a(value: Any, *classes: str) -> bool:
    """By name, since each of the two packages has classes of its own."""
    return type(value).__name__ in classes


def _array_named(lower: Any, statement: Any) -> tuple[str, Any] | None:
    """The name and the type of the array that the statement assigns."""
    if not _is_a(statement, "Assign"):
        return None
    kind = lower.fndesc.typemap[statement.target.name]
    name = _is_a(kind, "Array") and _name_of(lower, statement.target)
    return (name, kind) if name else None


def _element_accessed(lower: Any, statement: Any) -> tuple[str, Any, Any, list[Any]] | None:
    """A remark's text, the variables of the array and of the index, and a type for each axis."""
    if _is_a(statement, "SetItem", "StaticSetItem"):
        verb, access, array = "writes", statement, statement.target
    elif _is_a(statement, "Assign") and getattr(statement.value, "op", "").endswith("getitem"):
        verb, access, array = "reads", statement.value, statement.value.value
    else:
        return None
    is_constant = _is_a(access, "StaticSetItem") or getattr(access, "op", "") == "static_getitem"
    index = access.index_var if is_constant else access.index
    kind = lower.fndesc.typemap[array.name]
    if not _is_a(kind, "Array") or not _is_a(index, "Var"):
        return None
    index_kind = lower.fndesc.typemap[index.name]
    axes = list(index_kind) if _is_a(index_kind, *_TUPLES) else [index_kind]
    if not 0 < kind.ndim == len(axes) or not all(
        _is_a(each, "Integer", "IntegerLiteral") for each in axes
    ):
        return None
    return f"{verb} {_name_of(lower, array) or '(...)'}", array, index, axes


def _place_inlined_code(body: Any) -> None:
    """Gives code inlined from another file the call's line. Numba drops that file's name."""
    pending, seen = [(min(body.blocks), body.loc)], set()
    while pending:
        label, place = pending.pop()
        if label not in seen:
            seen.add(label)
            for statement in body.blocks[label].body:
                if statement.loc.filename == body.loc.filename:
                    place = statement.loc
                statement.loc = place
            pending += [(target, place) for target in body.blocks[label].terminator.get_targets()]


def _move_cache(cache: Any, _function: Any) -> None:
    """The files of cache=True would hold IR where a run on a GPU looks for a cubin."""
    usual = os.path.abspath(cache.locator.get_cache_path())
    cache.locator.get_cache_path = lambda: modes.cache_folder("numba") + usual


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
    _place_inlined_code(lower.func_ir)
    # A line above the decorator is an inlined function's, which Numba would take for the `def`.
    adjust = lower._adjust_line_if_prologue
    lower._adjust_line_if_prologue = lambda line: line if line < start.line else adjust(line)


def _add_remarks(lower: Any, statement: Any) -> None:
    from llvmlite import ir
    from numba.cuda import cgutils, types

    builder, context = lower.builder, lower.context

    def remark(text: str, operands: list[Any]) -> None:
        signature = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
        builder.asm(signature, f"// cusim {text}", ",".join("l" * len(operands)), operands, True)

    def fields_of(array: Any) -> Any:
        structure = context.make_array(lower.typeof(array.name))
        return structure(context, builder, lower.loadvar(array.name))

    if access := _element_accessed(lower, statement):
        text, array, index, axes = access
        value = lower.loadvar(index.name)
        is_tuple = _is_a(lower.typeof(index.name), *_TUPLES)
        indices = cgutils.unpack_tuple(builder, value, len(axes)) if is_tuple else [value]
        pairs = zip(indices, axes, strict=True)
        indices = [context.cast(builder, each, kind, types.intp) for each, kind in pairs]
        remark(text, indices + cgutils.unpack_tuple(builder, fields_of(array).shape))
    if named := _array_named(lower, statement):
        size = context.get_abi_sizeof(context.get_data_type(named[1].dtype))
        fields = fields_of(statement.target)
        strides = cgutils.unpack_tuple(builder, fields.strides)
        remark(f"array {named[0]} {size} 1", [fields.data, *strides])
    if modes.has_debugger() and (shown := numba_values.assigned(lower, statement)):
        remark(shown[0], [shown[1]])


def _extend_lowering(lowering: Any) -> None:
    _then(lowering.CUDALower, "init", _record_lines)
    _then(lowering.CUDALower, "lower_inst", _add_remarks)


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
        _place_inlined_code(body)
        original(lower, context, function, body, metadata)

    lowering.MLIRLower.__init__ = initialise
    _then(lowering.MLIRLower, "lower_inst", _add_mlir_remarks)


def _add_mlir_remarks(lower: Any, statement: Any) -> None:
    from numba_cuda_mlir._mlir import ir
    from numba_cuda_mlir._mlir.dialects import llvm, memref
    from numba_cuda_mlir.array_storage import ArrayStorageLayout
    from numba_cuda_mlir.lowering_utilities import int_of

    def wide(value: Any, is_signed: bool = True) -> Any:
        return int_of(value, ir.IntegerType.get_signless(64), signed=is_signed)

    def remark(text: str, operands: list[Any]) -> None:
        constraints = ",".join("l" * len(operands))
        llvm.inline_asm(None, operands, f"// cusim {text}", constraints, has_side_effects=True)

    def fields_of(array: Any) -> Any:
        value = lower.load_var(array)
        is_plain = isinstance(getattr(value, "type", None), ir.MemRefType)
        return memref.ExtractStridedMetadataOp(value) if is_plain else None

    if (access := _element_accessed(lower, statement)) and (fields := fields_of(access[1])):
        text, _, index, axes = access
        value = lower.load_var(index)
        indices = value if isinstance(value, tuple) else [value]
        if len(indices) == len(fields.sizes) and not _is_a(getattr(value, "type", 0), "MemRefType"):
            indices = [wide(each, kind.signed) for each, kind in zip(indices, axes, strict=True)]
            remark(text, indices + [wide(length) for length in fields.sizes])
    if (named := _array_named(lower, statement)) and (fields := fields_of(statement.target)):
        layout = ArrayStorageLayout(named[1])
        unit = 1 if layout.byte_addressed else layout.itemsize
        address = memref.extract_aligned_pointer_as_index(fields.source)
        operands = [wide(each) for each in (address, *fields.strides)]
        remark(f"array {named[0]} {layout.itemsize} {unit}", operands)


def install() -> None:
    imports.after("numba.cuda", _check_target)
    imports.after("numba.cuda.lowering", _extend_lowering)
    imports.after("numba.cuda.dispatcher", _find_runtime_calls)
    imports.after(
        "numba.cuda.dispatcher",
        lambda it: declarations.declare_functions(it.CUDADispatcher, "py_func"),
    )
    imports.after(
        "numba_cuda_mlir.descriptor",
        lambda it: declarations.declare_functions(
            it.MLIRDispatcher, "py_func", starts_at_decorator=True
        ),
    )
    imports.after("numba_cuda_mlir.mlir_lowering", _default_to_lines)
    for package in ("numba.cuda", "numba_cuda_mlir.numba_cuda"):
        imports.after(
            f"{package}.core.caching", lambda it: _then(it.CacheImpl, "__init__", _move_cache)
        )
