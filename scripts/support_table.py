#!/usr/bin/env python3
"""Rewrites the table in docs/supported.md from the code's own tables.

With --check it changes nothing, and fails with a diff if the page is out of date.
"""

import argparse
import difflib
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs/supported.md"
PTX = ROOT / "interp/decode/ptx"
MARKER = "<!-- scripts/support_table.py writes everything below. -->\n"
API_DEFINITION = re.compile(r"^(?:API\w*\(|EXPORT [^(;]*?)\s*\b(cuda[A-Z]\w+)[,()]", re.MULTILINE)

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


def rows() -> Iterator[Row]:
    yield from api_chapters()
    yield from driver_chapters()
    yield from families("PTX", "INSTRUCTION", PTX / "instructions.def")
    registers = quoted_names("SPECIAL", (PTX / "special.def").read_text(encoding="utf-8"))
    yield "PTX", "Special registers", (f"%{name}" for name in registers)
    yield from families("`llvm.nvvm.`", "INTRINSIC", PTX / "intrinsics.def")


def table() -> str:
    lines = ["", "| Kind | Family | Supported |", "|---|---|---|"]
    for kind, family, names in rows():
        listed = ", ".join(f"`{name}`" for name in dict.fromkeys(names))
        lines.append(f"| {kind} | {family} | {listed} |")
    return "\n".join(lines) + "\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    checks_only = parser.parse_args().check
    old = PAGE.read_text(encoding="utf-8")
    new = old.partition(MARKER)[0] + MARKER + table()
    if not checks_only:
        PAGE.write_text(new, encoding="utf-8")
    elif new != old:
        sys.stdout.writelines(difflib.unified_diff(old.splitlines(True), new.splitlines(True), n=0))
        print("docs/supported.md is out of date: run scripts/support_table.py")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
