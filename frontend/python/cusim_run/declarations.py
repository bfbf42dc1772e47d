"""Tells --device-coverage of each kernel, since one that is never launched is never compiled."""

import ast
import ctypes
import functools
import inspect
import os
import textwrap
from typing import Any

from cusim_run import library, modes


def _has_code(node: ast.stmt) -> bool:
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return not is_docstring and not isinstance(node, ast.Pass | ast.Global | ast.Nonlocal)


def _declare(function: Any, starts_at_decorator: bool) -> None:
    try:
        source, start = inspect.getsourcelines(function)
        tree = ast.parse(textwrap.dedent("".join(source)))
    except (OSError, SyntaxError, TypeError):  # it has no file, or is a lambda in an expression
        return
    statements = (node for node in ast.walk(tree) if isinstance(node, ast.stmt))
    lines = sorted({start + node.lineno - 1 for node in statements if _has_code(node)})
    if starts_at_decorator and lines:
        lines[0] = start
    library.load().cusimDeclareFunction(
        os.fsencode(inspect.unwrap(function).__code__.co_filename),
        function.__name__.encode(),
        (ctypes.c_uint * len(lines))(*lines),
        ctypes.c_size_t(len(lines)),
    )


def declare_functions(kernel_class: Any, attribute: str, starts_at_decorator: bool = False) -> None:
    """A decorator makes an instance of the class, which holds its function in that attribute."""
    initialise = kernel_class.__init__

    @functools.wraps(initialise)
    def initialise_and_declare(self: Any, *arguments: Any, **named: Any) -> None:
        initialise(self, *arguments, **named)
        _declare(getattr(self, attribute), starts_at_decorator)

    if modes.has_coverage():
        kernel_class.__init__ = initialise_and_declare
