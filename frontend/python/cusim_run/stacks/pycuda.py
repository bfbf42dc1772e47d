"""PyCUDA, which finds cusim's nvcc on the PATH by itself.

It compiles a temporary copy of each source. So that findings name lines that the user can open, the
copy gets line markers that lead to the script's strings, and for the rest to a copy that is kept.
"""

import functools
import inspect
import re
from hashlib import sha256
from pathlib import Path
from traceback import walk_stack
from typing import Any

from cusim_run import imports, library, literals

TESTED = {"pycuda": ("2026.1",)}

# PyCUDA's reductions end with steps that count on a warp's lanes running in step. That works, but
# would get a warning that the user cannot act on. So the lanes that matter are made to wait.
_STEP_OF_WARP = r"if \((BLOCK_SIZE >= \d+)\) +(smem\[tid\] = REDUCE.*tid \+ (\d+)\]\);)"
_SAFE_STEP = r"if (\1 && tid < \3) \2 __syncwarp();"


def _wrap_compile(compiler: Any) -> None:
    own = compiler.compile

    @functools.wraps(own)
    def compile_with_lines(*arguments: Any, **named: Any) -> Any:
        call = inspect.signature(own).bind(*arguments, **named)
        source = str(call.arguments["source"])
        if any(
            frame.f_globals.get("__name__") == "pycuda.reduction" for frame, _ in walk_stack(None)
        ):
            source = re.sub(_STEP_OF_WARP, _SAFE_STEP, source)
        marked = literals.marked(source)
        # PyCUDA's own key for its cache leaves the markers out, so each source has a folder.
        folder = Path(library.cache_folder("pycuda"), sha256(marked.encode()).hexdigest()[:16])
        folder.mkdir(parents=True, exist_ok=True)
        kept = folder / "kernel.cu"
        if not kept.exists():
            kept.write_text(source, encoding="utf-8")
        call.arguments["source"] = f"#line 1 {literals.quoted(str(kept))}\n{marked}"
        if call.arguments.get("cache_dir") is not False:
            call.arguments["cache_dir"] = str(folder)
        return own(*call.args, **call.kwargs)

    compiler.compile = compile_with_lines


def install() -> None:
    imports.after("pycuda.compiler", _wrap_compile)
