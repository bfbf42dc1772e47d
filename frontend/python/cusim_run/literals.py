"""Finds where device code was written as a Python string, so that findings name those lines."""

import ast
import functools
import json
import linecache
import re
import sys
import sysconfig
import traceback
import warnings
from types import ModuleType
from typing import NamedTuple

# NVRTC precompiles such lines, if no mark comes before them.
_LEADING_DIRECTIVES = re.compile(r"\A(?: *(?:# *(?:include|define|undef)[^\\\n]*)?\n)*")


def quoted(file: str) -> str:
    return json.dumps(file, ensure_ascii=False)


class _Literal(NamedTuple):
    text: str
    mark: str  # with the spaces that put the text's start in its column


@functools.cache
def _code_literals(file: str) -> list[_Literal]:
    """The strings of a Python file that may be device code, and whose lines are the file's."""
    lines = linecache.getlines(file)
    if not any(re.search("cupy|cuda|__global__", line) for line in lines):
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
                    found.append(_Literal(text, f"# {first} {quoted(file)} 1\n{' ' * column}"))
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


def marked(source: str) -> str:
    """The source, with a line marker round each of the user's strings that it holds."""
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
