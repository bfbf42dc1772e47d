"""The kernels of cupy.random.Generator. The wheel has them as machine code, and also as source."""

import functools
import hashlib
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from cusim_run import library

_WRAPPER = Path(__file__).with_name("generators.cu")


def _compile(folder: Path) -> Path:
    sources = [_WRAPPER, *sorted(folder.glob("cupy_distributions.cu*"))]
    digest = hashlib.sha256(bytes(folder) + b"".join(each.read_bytes() for each in sources))
    built = Path(library.cache_folder("cupy"), f"generators-{digest.hexdigest()[:16]}.so")
    if not built.exists():
        built.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=built.parent) as scratch:
            partial = Path(scratch, built.name)
            options = ["-shared", "-O2", "-Xcompiler=-fPIC", f"-I{folder}", "-o", str(partial)]
            command = [str(library.PREFIX / "bin/cusim-nvcc"), *options, str(_WRAPPER)]
            run = subprocess.run(command, capture_output=True, text=True, check=False)
            if run.returncode:
                raise RuntimeError(f"cusim cannot compile CuPy's random generators:\n{run.stderr}")
            os.replace(partial, built)
    return built


def compile_on_first_use(api: Any) -> None:
    """A generator is seeded before it gives any number."""
    seed = api.init_curand

    @functools.cache
    def replace_kernels() -> None:
        error = library.redirect_functions(api.__file__, _compile(Path(api.__file__).parent))
        if error:
            raise RuntimeError(f"cusim cannot replace the kernels of {api.__file__}, since {error}")

    def replace_and_seed(*arguments: Any) -> None:
        replace_kernels()
        seed(*arguments)

    api.init_curand = replace_and_seed
