"""Prints each #include under the given root that points the wrong way, and fails if any does."""

import re
import sys
from pathlib import Path

# In each part, a folder may use itself and those before it.
LAYERS = {
    "interp": [
        *("base", "report", "coverage", "code", "decode"),
        *("memory", "exec", "sched", "observe", "debugger", "run"),
    ],
    "runtime": [
        *("queue", "device", "jit", "memory", "stream", "graph", "process"),
        *("api", "driver", "libraries"),
    ],
    "frontend": [
        *("prepare", "clang", "dialect", "build", "jit"),
        *("kernel", "run", "nvcc", "toolkit"),
    ],
}
# Headers for users' code, which are no part of cusim's own.
NOT_LAYERED = "frontend/include"
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)')


def may_include(part: str, layer: str, header: str) -> bool:
    top, _, rest = header.partition("/")
    if top == part:
        used = rest.partition("/")[0]
        return used in LAYERS[part][: LAYERS[part].index(layer) + 1]
    if top in ("..", "frontend", "runtime"):
        return False
    if part != "interp":
        return True
    return layer == "decode" if top == "llvm-c" else not top.startswith(("cuda", "driver_types"))


def faults(root: Path, path: Path) -> list[str]:
    part, layer, *_ = path.parts
    if layer not in LAYERS[part]:
        return [f"{path}: is in no layer of {part}"]
    return [
        f"{path}:{number}: {part}/{layer} may not include {match[1]}"
        for number, line in enumerate((root / path).read_text().splitlines(), 1)
        if (match := INCLUDE.match(line)) and not may_include(part, layer, match[1])
    ]


def main(root: Path) -> int:
    paths = sorted(path.relative_to(root) for part in LAYERS for path in (root / part).rglob("*"))
    found = [
        fault
        for path in paths
        if path.suffix in (".c", ".h", ".def") and not path.is_relative_to(NOT_LAYERED)
        for fault in faults(root, path)
    ]
    for fault in found:
        print(fault)
    return bool(found)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
