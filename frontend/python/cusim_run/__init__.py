"""The glue between cusim and the Python packages that launch kernels. See docs/python.md."""

from typing import Any


def load_ipython_extension(shell: Any) -> None:
    """IPython calls this for `%load_ext cusim_run`."""
    from cusim_run.notebook import cuda

    shell.register_magic_function(cuda, "cell")
