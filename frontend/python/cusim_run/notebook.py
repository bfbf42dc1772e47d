"""The %%cuda cell magic, which hands a notebook's cell to cusim-run."""

import hashlib
import html
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import IO, TextIO

from IPython.display import publish_display_data

from cusim_run import library


class CellFailed(Exception):
    """Stops "Run all". The cause is in the cell's output, so Python's traceback is left out."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


def _save(cell: str) -> Path:
    """The same text gets the same path, so that running it again needs no compiling."""
    # The blank line stands for %%cuda, so that findings have the cell's line numbers.
    source = f"\n{cell}".encode()
    path = Path(library.cache_folder("cells"), hashlib.sha256(source).hexdigest()[:16], "cell.cu")
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(source)
    return path


def _copy_lines(pipe: IO[str], shown: TextIO, source: Path) -> None:
    for line in pipe:
        print(line.replace(str(source), source.name), end="", file=shown, flush=True)


def _run(source: Path, words: list[str]) -> int:
    # The notebook's folder stands in for the source's, as the place of its headers.
    command = [str(library.PREFIX / "bin/cusim-run"), str(source), "-I", os.getcwd(), *words]
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        errors="replace",
        start_new_session=True,  # so that an interrupt reaches it once, from below
    ) as process:
        copiers = [
            threading.Thread(target=_copy_lines, args=(pipe, shown, source))
            for pipe, shown in ((process.stdout, sys.stdout), (process.stderr, sys.stderr))
        ]
        for copier in copiers:
            copier.start()
        while process.returncode is None:
            try:
                process.wait()
            except KeyboardInterrupt:
                os.killpg(process.pid, signal.SIGINT)  # cusim then shows where the threads are
        for copier in copiers:
            copier.join()
    return process.returncode


def _show_profile(page: str, source: Path) -> None:
    """A frame keeps the page's style apart from the notebook's."""
    page = page.replace(html.escape(str(source)), source.name)
    # In a frame with no address, a bare "#" would lead to the notebook's own.
    page = page.replace('<a href="#', '<a href="about:srcdoc#')
    height = min(900, 270 + 22 * page.count("<tr") + 130 * page.count("<h2"))
    frame = (
        f'<iframe sandbox title="cusim profile" srcdoc="{html.escape(page)}" '
        f'style="width: 100%; height: {height}px; border: 0; background: Canvas"></iframe>'
    )
    plain = "The profile is a page. For a table, use --profile=/dev/stdout."
    publish_display_data({"text/html": frame, "text/plain": plain})


def cuda(line: str, cell: str) -> None:
    """Runs the cell as a CUDA program, with no GPU.

        %%cuda [OPTION]... [-- PROGRAM ARGUMENTS]

    The options are those of cusim-run. --check looks for races and other faults, and --profile
    shows what each line does.
    """
    words, source = shlex.split(line), _save(cell)
    options = words[: words.index("--")] if "--" in words else words
    with tempfile.TemporaryDirectory() as folder:
        profile = Path(folder, "profile.html")
        if "--profile" in options:
            words[options.index("--profile")] = f"--profile={str(profile).replace('%', '%%')}"
        status = _run(source, words)
        page = profile.read_text(encoding="utf-8") if profile.exists() else ""
    if page:
        _show_profile(page, source)
    if status < 0:
        raise CellFailed(f"The program was ended by {signal.Signals(-status).name}.")
    if status:
        raise CellFailed(f"cusim-run ended with status {status}.")
