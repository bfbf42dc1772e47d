"""Marks what CuPy compiles with the Python lines that it was written on, for findings to show."""

import ast
import functools
import inspect
import json
import linecache
import re
import sys
import sysconfig
import traceback
import warnings
from types import ModuleType
from typing import Any, NamedTuple

# NVRTC precompiles such lines, if no mark comes before them.
_LEADING_DIRECTIVES = re.compile(r"\A(?: *(?:# *(?:include|define|undef)[^\\\n]*)?\n)*")


def _quoted(file: str) -> str:
    return json.dumps(file, ensure_ascii=False)


class _Literal(NamedTuple):
    text: str
    mark: str  # with the spaces that put the text's start in its column


@functools.cache
def _code_literals(file: str) -> list[_Literal]:
    """The strings of a Python file that may be device code, and whose lines are the file's."""
    lines = linecache.getlines(file)
    if not any("cupy" in line or "__global__" in line for line in lines):
        return []
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse("".join(lines))
    except (SyntaxError, ValueError):
        return []
    found = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            text = _LEADING_DIRECTIVES.sub("", node.value)
            first = (node.end_lineno or 0) - text.count("\n")
            if re.search("[=(]", text) and first >= node.lineno:
                start = node.col_offset if first == node.lineno else 0
                column = lines[first - 1].find(text.partition("\n")[0], start)
                if column >= 0:
                    found.append(_Literal(text, f"# {first} {_quoted(file)} 1\n{' ' * column}"))
    return found


def _users_files() -> list[str]:
    """Those of the running functions, such as a notebook's cell, and then those of all modules."""
    files = [frame.f_code.co_filename for frame, _ in traceback.walk_stack(None)]
    # Any other way to look into a lazy module would load it.
    files += [
        object.__getattribute__(module, "__dict__").get("__file__") or ""
        for module in list(sys.modules.values())
        if issubclass(type(module), ModuleType)
    ]
    installed = tuple(map(sysconfig.get_path, ["stdlib", "purelib", "platlib"]))
    return [file for file in dict.fromkeys(files) if not file.startswith(installed)]


def _has_whole_lines(source: str, start: int, end: int) -> bool:
    """A mark takes a line of its own, which cannot be in the middle of a macro."""
    before = re.search(r"(\A|(?<!\\)\n) *\Z", source[:start])
    return bool(before and re.match(r"\n|. *;? *(\n|\Z)", source[end - 1 :]))


def _marked(source: str) -> str:
    places = [
        (start, literal)
        for file in _users_files()
        for literal in _code_literals(file)
        if (start := source.find(literal.text)) >= 0
        and _has_whole_lines(source, start, start + len(literal.text))
    ]
    parts, done = [], 0
    for start, literal in sorted(places, key=lambda place: (place[0], -len(place[1].text))):
        if start >= done:
            parts += [source[done:start], literal.mark, literal.text]
            done = start + len(literal.text)
            # The flag 1 entered the Python file, as an #include would, and 2 leaves it.
            line = source.count("\n", 0, done) + 1
            parts.append(f'\n# {line} "" 2\n')
    return "".join([*parts, source[done:]])


def mark_literals(compiler: Any) -> None:
    """For RawKernel, RawModule, and the operations and preambles of ElementwiseKernel."""
    compile_module = compiler._compile_module_with_cache
    compile_program = compiler._compile_using_nvrtc_no_warning

    def compile_marked(source: str, *arguments: Any, **named: Any) -> Any:
        return compile_module(_marked(source), *arguments, **named)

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
                vars(node)["mark"] = f"#line {line} {_quoted(function.__code__.co_filename)}"
        return tree, source

    def transpile_marked(statement: ast.stmt, *arguments: Any) -> list[Any]:
        mark = getattr(statement, "mark", "")
        return [each for code in transpile(statement, *arguments) for each in (mark, code)]

    transpiler._parse_function_object = parse_with_marks
    transpiler._transpile_stmt = transpile_marked
