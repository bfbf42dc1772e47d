#!/usr/bin/env python3
"""Adds to runtime/libraries/names.def the functions that NVIDIA's host libraries declare.

It reads their headers in the folders given. A name is never removed, so the list serves programs
written for any release that it has seen. With --check it changes nothing, and fails if a name is
missing.
"""

import argparse
import re
import sys
import textwrap
from pathlib import Path

LIST = Path(__file__).resolve().parent.parent / "runtime/libraries/names.def"
OPENING = (
    "// The functions of NVIDIA's host libraries. scripts/library_names.py writes this file.\n"
)
LIBRARIES = ("cublas", "cudnn", "cufft", "curand", "cusolver", "cusparse", "nccl", "nvml")
# Of cuRAND's headers, the others are for device code.
PATTERNS = [f"{name}*.h" if name != "curand" else "curand.h" for name in LIBRARIES]
NOT_DECLARATIONS = re.compile(
    r"/\*.*?\*/|//[^\n]*|^[ \t]*#(?:\\\n|[^\n])*", re.DOTALL | re.MULTILINE
)
# A type or a macro, the name, the parameters and a semicolon.
DECLARATION = re.compile(
    rf"(?<!return)(?<=[\w*)])[\s*]+(p?(?:{'|'.join(LIBRARIES)})[A-Z]\w*)\s*\((?!\*)[^;{{}}]*\)\s*;"
)


def declared_in(folder: Path) -> set[str]:
    headers = [path for pattern in PATTERNS for path in folder.glob(pattern)]
    texts = (NOT_DECLARATIONS.sub(" ", path.read_text(encoding="latin-1")) for path in headers)
    return {name for text in texts for name in DECLARATION.findall(text)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("folders", nargs="+", type=Path)
    options = parser.parse_args()
    listed = set(re.findall(r"F\((\w+)\)", LIST.read_text(encoding="utf-8")))
    missing = {name for folder in options.folders for name in declared_in(folder)} - listed
    if options.check:
        sys.stdout.writelines(f"{LIST.name} lacks {name}\n" for name in sorted(missing))
        return bool(missing)
    rows = textwrap.fill(" ".join(f"F({name})" for name in sorted(listed | missing)), 100)
    LIST.write_text(f"{OPENING}{rows}\n", encoding="utf-8")
    return 0


if __name__ == "__main__":
    sys.exit(main())
