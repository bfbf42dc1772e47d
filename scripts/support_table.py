#!/usr/bin/env python3
"""Rewrites the table in docs/supported.md from the code's own tables and the built library.

With --check it changes nothing, and fails with a diff if the page is out of date.
"""

import argparse
import difflib
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs/supported.md"
PTX = ROOT / "interp/decode/ptx"
MARKER = "<!-- scripts/support_table.py writes everything below. -->\n"
API_DEFINITION = re.compile(r"^(?:API\w*\(|EXPORT [^(;]*?)\s*\b(cuda[A-Z]\w+)[,()]", re.MULTILINE)
LIBRARIES = "cuBLAS cuBLASLt cuFFT cuRAND cuSOLVER cuSPARSE NVML NVRTC NVVM nvJitLink"

Row = tuple[str, str, Iterable[str]]


def quoted_names(macro: str, text: str) -> list[str]:
    return re.findall(rf'^{macro}\("([^"]*)"', text, re.MULTILINE)


def families(kind: str, macro: str, path: Path) -> Iterator[Row]:
    """A .def file's rows, in the groups that its FAMILY lines start."""
    pieces = re.split(r'^FAMILY\("(.*)"\)$', path.read_text(encoding="utf-8"), flags=re.MULTILINE)
    for family, text in zip(pieces[1::2], pieces[2::2], strict=True):
        yield kind, family, quoted_names(macro, text)


def api_chapters() -> Iterator[Row]:
    for path in sorted((ROOT / "runtime/api").glob("*.c")):
        text = path.read_text(encoding="utf-8")
        names = API_DEFINITION.findall(text)
        if names:
            chapter = path.stem.replace("_", " ").capitalize()
            yield "Runtime API", chapter, sorted(name.removesuffix("_v2") for name in names)


def driver_chapters() -> Iterator[Row]:
    for path in sorted((ROOT / "runtime/driver").glob("*.c")):
        names = re.findall(r"^DRIVER\w*\((\w+)", path.read_text(encoding="utf-8"), re.MULTILINE)
        if names:
            yield "Driver API", path.stem.capitalize(), sorted(n.removesuffix("_v2") for n in names)


def with_precisions_joined(names: set[str]) -> list[str]:
    """cublasSdot and cublasDdot become cublas{S,D}dot."""
    letters: dict[tuple[str, str], str] = {}
    for name in names:
        match = re.fullmatch(
            r"(cu(?:blas(?:I|Xt)?|sparse|solver[DS][np]))([SDCZsdcz])([a-z].*)", name
        )
        before, letter, after = match.groups() if match else (name, "", "")
        letters[before, after] = letters.get((before, after), "") + letter
    joined = []
    for (before, after), found in letters.items():
        listed = ",".join(sorted(found, key=lambda letter: "SDCZ".index(letter.upper())))
        joined.append(before + (f"{{{listed}}}" if len(found) > 1 else found) + after)
    return sorted(joined)


def host_libraries(built: Path) -> Iterator[Row]:
    """What is not supported is a weak symbol."""
    command = ["nm", "-D", "--defined-only", str(built)]
    symbols = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    names = {re.sub(r"_v\d|_64$|_internal$", "", name) for name in re.findall(r" T (\w+)", symbols)}
    for library in LIBRARIES.split():
        own = {name for name in names if re.match(f"{library}(?!Lt)", name, re.IGNORECASE)}
        yield "[Host library](libraries.md)", library, with_precisions_joined(own)


def rows(built: Path) -> Iterator[Row]:
    yield from api_chapters()
    yield from driver_chapters()
    yield from host_libraries(built)
    yield from families("PTX", "INSTRUCTION", PTX / "instructions.def")
    registers = quoted_names("SPECIAL", (PTX / "special.def").read_text(encoding="utf-8"))
    yield "PTX", "Special registers", (f"%{name}" for name in registers)
    yield from families("`llvm.nvvm.`", "INTRINSIC", PTX / "intrinsics.def")


def table(built: Path) -> str:
    lines = ["", "| Kind | Family | Supported |", "|---|---|---|"]
    for kind, family, names in rows(built):
        listed = ", ".join(f"`{name}`" for name in dict.fromkeys(names))
        lines.append(f"| {kind} | {family} | {listed} |")
    return "\n".join(lines) + "\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    options = parser.parse_args()
    old = PAGE.read_text(encoding="utf-8")
    new = old.partition(MARKER)[0] + MARKER + table(options.build / "lib/libcusim.so")
    if not options.check:
        PAGE.write_text(new, encoding="utf-8")
    elif new != old:
        sys.stdout.writelines(difflib.unified_diff(old.splitlines(True), new.splitlines(True), n=0))
        print("docs/supported.md is out of date: run scripts/support_table.py")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
