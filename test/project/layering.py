"""Prints each #include under the given root that points the wrong way, and fails if any does."""

import re
import sys
from pathlib import Path

LAYERS = ["base", "report", "code", "decode", "memory", "exec", "sched", "observe", "run"]
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)')


def may_include(part: str, header: str) -> bool:
    top, _, rest = header.partition("/")
    if top == "..":
        return False
    if not part.startswith("interp/"):
        return top == part or top not in ("frontend", "runtime")
    layer = part.removeprefix("interp/")
    if top == "interp":
        return LAYERS.index(rest.partition("/")[0]) <= LAYERS.index(layer)
    if top == "llvm-c":
        return layer == "decode"
    return not top.startswith(("cuda", "driver_types", "frontend", "runtime"))


def main(root: Path) -> int:
    status = 0
    for part in sorted(["frontend", "runtime", *(f"interp/{layer}" for layer in LAYERS)]):
        for path in sorted((root / part).rglob("*")):
            if path.suffix not in (".c", ".h", ".def"):
                continue
            for number, line in enumerate(path.read_text().splitlines(), 1):
                if (match := INCLUDE.match(line)) and not may_include(part, match[1]):
                    print(f"{path.relative_to(root)}:{number}: {part} may not include {match[1]}")
                    status = 1
    return status


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
