"""libcusim, through the functions of cusim.h."""

import ctypes
import functools
import os
import sysconfig
from pathlib import Path
from typing import Any

GLUE = Path(__file__).resolve().parent
# Holds cusim's bin/, lib/ and share/.
PREFIX = GLUE.parents[3]
_PATH = str(PREFIX / "lib/libcusim.so")


def is_loaded() -> bool:
    """Whether anything has loaded it yet, such as an extension that cusim-nvcc has built."""
    try:
        ctypes.CDLL(_PATH, os.RTLD_NOLOAD)
    except OSError:
        return False
    return True


@functools.cache
def load() -> ctypes.CDLL:
    """Starts the run. A package that now asks for one of NVIDIA's libraries gets the stand-in.

    Packages prefer NVIDIA's wheels to the search path, but a loaded library to both.
    """
    cusim = ctypes.CDLL(_PATH, os.RTLD_GLOBAL)
    for stand_in in (PREFIX / "lib/cusim").glob("lib*.so.*"):
        ctypes.CDLL(str(stand_in))
    cusim.cusimTakeFindings.restype = cusim.cusimLastUnsupported.restype = ctypes.c_char_p
    cusim.cusimRedirectFunctions.restype = ctypes.c_char_p
    for folder in (GLUE, sysconfig.get_path("stdlib")):
        cusim.cusimAddLibraryFolder(os.fsencode(folder))
    return cusim


def add_library_folder(folder: str | os.PathLike[str]) -> None:
    """Findings then pass over its lines, to the user's."""
    for spelling in {os.fspath(folder), os.path.realpath(folder)}:
        load().cusimAddLibraryFolder(os.fsencode(spelling))


def is_checking(check: str) -> bool:
    return bool(load().cusimIsChecking(check.encode()))


def note(text: str) -> None:
    """Prints a remark on the run, where a test runner does not hide it."""
    load().cusimNote(os.fsencode(text))


def take_findings() -> tuple[str, int]:
    """The text of the findings and notes since the last call, and how many are errors."""
    errors = ctypes.c_uint()
    text: bytes = load().cusimTakeFindings(ctypes.byref(errors))
    return text.decode(errors="replace"), errors.value


def redirect_functions(path: str, replacement: Path | None = None) -> str:
    """Has that library call cusim's functions, or the replacement's. Returns why not, or ""."""
    other = replacement and bytes(replacement)
    error: bytes = load().cusimRedirectFunctions(os.fsencode(path), other) or b""
    return os.fsdecode(error)


def explain_lacks(exception: Any) -> None:
    """Makes a package's exception say what cusim lacks, where it has only the error's name."""
    initialise, describe = exception.__init__, exception.__str__

    def initialise_with_lack(self: Any, *arguments: Any, **named: Any) -> None:
        initialise(self, *arguments, **named)
        self.cusim_lacks = (load().cusimLastUnsupported() or b"").decode(errors="replace")

    def describe_with_lack(self: Any) -> str:
        text: str = describe(self)
        lack = getattr(self, "cusim_lacks", "")
        return f"{text} ({lack})" if "NOT_SUPPORTED" in text and lack not in text else text

    exception.__init__, exception.__str__ = initialise_with_lack, describe_with_lack


def cache_folder(stack: str) -> str:
    """Where a stack may keep what this build of cusim compiles, out of a real GPU's way."""
    base = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    compiler = (PREFIX / "bin/cusim-nvcc").stat()
    return str(base / "cusim-python" / f"{compiler.st_size}-{int(compiler.st_mtime)}" / stack)
