"""The wheel's package, cusim_wheel. Its folder `tree` is an installed cusim, less the links.

A wheel holds no symbolic links, and cannot know where pip puts NVIDIA's headers. So the first use
makes the links of links.json, and those to the headers. It does so again if the headers change.
"""

import csv
import fcntl
import hashlib
import json
import os
import shlex
import shutil
import signal
import sys
from pathlib import Path
from typing import NoReturn

PACKAGE = Path(__file__).resolve().parent
TREE, LINKS = PACKAGE / "tree", PACKAGE / "links.json"
CUDA, BUNDLE, TOOLKIT = "share/cusim/cuda", "lib/cusim/llvm", "lib/cusim/toolkit"
STAMP = "share/cusim/linked.txt"


def _find(folder: str) -> list[Path]:
    """Where pip has put a folder of NVIDIA's. After --user, the system may hold a part of it."""
    paths = (Path(site, "nvidia", folder).resolve() for site in [str(PACKAGE.parent), *sys.path])
    return list(dict.fromkeys(path for path in paths if (path / "include").is_dir()))


def _clear(path: Path) -> Path:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _link(link: Path, target: Path) -> Path:
    _clear(link).symlink_to(os.path.relpath(target, link.parent))
    return link


def _gather(cuda: Path, parts: list[Path]) -> Path:
    if len(parts) == 1:
        return _link(cuda, parts[0])
    _clear(cuda)
    for part in reversed(parts):
        for folder in ("include", "nvvm/libdevice", "lib/cmake"):
            if (part / folder).is_dir():
                shutil.copytree(part / folder, cuda / folder, dirs_exist_ok=True)
    return cuda


def _has_release_of_build(tree: Path) -> bool:
    major, minor, _ = (tree / TOOLKIT / "version.txt").read_text().split()[-1].split(".")
    header = tree / CUDA / "include/cuda_runtime_api.h"
    return header.exists() and f" {major}{int(minor):02}0\n".encode() in header.read_bytes()


def _make_links(tree: Path, parts: list[Path], old_cccl: list[Path]) -> list[Path]:
    made = [_gather(tree / CUDA, parts)]
    made += [_link(tree / "share/cusim/cccl2", root / "include") for root in old_cccl[:1]]
    links: dict[str, str] = json.loads(LINKS.read_text())
    # The toolkit's folder extends the headers of one release. For another, cusim makes a plain one.
    fits = _has_release_of_build(tree)
    for name, target in links.items():
        if fits or not target.startswith(CUDA):
            made.append(_link(tree / name, tree / target))
        else:
            _clear(tree / name)
    # The wheels of host libraries are optional. Their headers go where cusim would fetch them to.
    for header in (tree / CUDA).glob("include/*.h"):
        is_known = (tree / TOOLKIT / "include" / header.name).exists()
        if is_known and f"{CUDA}/include/{header.name}" not in links.values():
            made.append(_link(tree / "share/cusim/libraries" / header.name, header))
    # This Python has pip, which fetches those that are missing.
    python = _clear(tree / "lib/cusim/python")
    python.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
    python.chmod(0o755)
    return [*made, python]


def _record(made: list[Path]) -> None:
    """Adds them to the wheel's list of files, so that pip removes them with the rest."""
    for record in PACKAGE.parent.glob("cusim_run-*.dist-info/RECORD"):
        rows = {row[0]: row for row in csv.reader(record.read_text().splitlines())}
        names = [os.path.relpath(path, PACKAGE.parent) for path in made]
        rows |= {name: [name, "", ""] for name in names}
        with _clear(record).open("w", newline="") as file:
            csv.writer(file).writerows(rows.values())


def _copy_for_user(tree: Path) -> None:
    shutil.copytree(
        TREE, _clear(tree), symlinks=True, ignore=shutil.ignore_patterns("llvm", "linked.txt")
    )
    _link(tree / BUNDLE, TREE / BUNDLE)


def prefix() -> Path:
    """The tree, ready for use. If that takes writing to another user's, it is a copy."""
    parts, old_cccl = _find("cu13"), _find("cuda_cccl")
    headers = [file for part in parts for file in os.scandir(part / "include")]
    sizes = sorted((file.path, file.stat().st_size) for file in headers if file.is_file())
    state = ascii([int(LINKS.stat().st_mtime), old_cccl, sizes])

    def is_ready(tree: Path) -> bool:
        return (tree / STAMP).exists() and (tree / STAMP).read_text() == state

    tree = TREE
    if not is_ready(tree) and not os.access(tree, os.W_OK):
        data = Path(os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share"))
        tree = data.resolve() / "cusim" / f"wheel-{hashlib.sha256(bytes(TREE)).hexdigest()[:12]}"
    if is_ready(tree):
        return tree
    with LINKS.open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not is_ready(tree):
            if tree != TREE:
                _copy_for_user(tree)
            made = _make_links(tree, parts, old_cccl)
            if tree == TREE:
                _record([*made, tree / STAMP])
            (tree / STAMP).write_text(state)
    return tree


def _become(command: str) -> NoReturn:
    try:
        program = str(prefix() / "bin" / command)
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.execv(program, [program, *sys.argv[1:]])
    except OSError as error:
        advice = (
            "run it once as the user who installed it, or set XDG_DATA_HOME to a writable folder"
        )
        print(f"{command}: error: cannot set itself up: {error}; {advice}", file=sys.stderr)
        sys.exit(125)


def run() -> NoReturn:
    _become("cusim-run")


def nvcc() -> NoReturn:
    _become("cusim-nvcc")
