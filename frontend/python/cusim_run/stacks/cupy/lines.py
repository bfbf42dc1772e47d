"""Marks what CuPy compiles with the Python lines that it was written on, for findings to show."""

import ast
import inspect
import re
from typing import Any

from cusim_run import literals


def mark_literals(compiler: Any) -> None:
    """For RawKernel, RawModule, and the operations and preambles of ElementwiseKernel."""
    compile_module = compiler._compile_module_with_cache
    compile_program = compiler._compile_using_nvrtc_no_warning

    def compile_marked(source: str, *arguments: Any, **named: Any) -> Any:
        return compile_module(literals.marked(source), *arguments, **named)

    def compile_named(source: str, options: Any, arch: Any, name: str, *rest: Any) -> Any:
        """What has no mark is in a file that CuPy would name by a hash."""
        kernel = re.search(r"__global__\s+void\s+(\w{1,100})\s*\(", source)
        if kernel and name.endswith(".cubin.cu"):
            name = f"{kernel[1]}.cu"
        return compile_program(source, options, arch, name, *rest)

    compiler._compile_module_with_cache = compile_marked
    compiler._compile_using_nvrtc_no_warning = compile_named


def mark_statements(transpiler: Any) -> None:
    """For cupyx.jit, which writes a line of C++ for each statement."""
    parse, transpile = transpiler._parse_function_object, transpiler._transpile_stmt

    def parse_with_marks(function: Any) -> Any:
        tree, source = parse(function)
        first = inspect.getsourcelines(function)[1]
        for node in ast.walk(tree):
            if isinstance(node, ast.stmt):
                line = first + getattr(node, "lineno", 1) - 1
                vars(node)["mark"] = (
                    f"#line {line} {literals.quoted(function.__code__.co_filename)}"
                )
        return tree, source

    def transpile_marked(statement: ast.stmt, *arguments: Any) -> list[Any]:
        mark = getattr(statement, "mark", "")
        return [each for code in transpile(statement, *arguments) for each in (mark, code)]

    transpiler._parse_function_object = parse_with_marks
    transpiler._transpile_stmt = transpile_marked
