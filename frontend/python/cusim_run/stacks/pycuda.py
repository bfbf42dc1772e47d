"""PyCUDA, which finds cusim's nvcc on the PATH by itself.

It compiles a temporary copy of each source. So that findings name lines that the user can open, the
copy gets a #line directive that leads to the script, or else to a copy that is kept.
"""

import functools
import hashlib
import inspect
import json
import linecache
import os
import re
from pathlib import Path
from typing import Any

from cusim_run import imports, library

TESTED = {"pycuda": ("2026.1",)}

# PyCUDA's reductions end with steps that count on a warp's lanes running in step. That works, but
# would get a warning that the user cannot act on. So the lanes that matter are made to wait.
_STEP_OF_WARP = r"if \((BLOCK_SIZE >= \d+)\) +(smem\[tid\] = REDUCE.*tid \+ (\d+)\]\);)"
_SAFE_STEP = r"if (\1 && tid < \3) \2 __syncwarp();"


def _place_in_callers(source: str) -> tuple[int, str] | None:
    """The line and the file where the source stands, if a caller's file has it word for word."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        file = frame.f_code.co_filename
        before, found, _ = "".join(linecache.getlines(file)).partition(source)
        if found:
            return before.count("\n") + 1, os.path.abspath(file)
    return None


def _wrap_compile(compiler: Any) -> None:
    own = compiler.compile

    @functools.wraps(own)
    def compile_with_lines(*arguments: Any, **named: Any) -> Any:
        call = inspect.signature(own).bind(*arguments, **named)
        source = str(call.arguments["source"])
        place = _place_in_callers(source) if source else None
        if not place:
            source = re.sub(_STEP_OF_WARP, _SAFE_STEP, source)
        # PyCUDA's own key for its cache leaves the directive out, so each place has a folder.
        key = hashlib.sha256(repr((source, place)).encode()).hexdigest()[:16]
        folder = Path(library.cache_folder("pycuda"), key)
        folder.mkdir(parents=True, exist_ok=True)
        line, file = place or (1, str(folder / "kernel.cu"))
        if not os.path.exists(file):
            Path(file).write_text(source, encoding="utf-8")
        call.arguments["source"] = f"#line {line} {json.dumps(file, ensure_ascii=False)}\n{source}"
        if call.arguments.get("cache_dir") is not False:
            call.arguments["cache_dir"] = str(folder)
        return own(*call.args, **call.kwargs)

    compiler.compile = compile_with_lines


def install() -> None:
    imports.after("pycuda.compiler", _wrap_compile)
