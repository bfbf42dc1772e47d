"""Prints the named counts of a JSON profile: a row for each line on which any of them is not 0."""

import json
import sys
from pathlib import Path


def main(path: str, *names: str) -> None:
    profile = json.loads(Path(path).read_text(encoding="utf-8"))
    assert (profile["format"], profile["version"]) == ("cusim-profile", 1)
    for kernel in profile["kernels"]:
        print(kernel["name"], "launches", kernel["launches"])
        for name in names:
            assert kernel["total"][name] == sum(line[name] for line in kernel["lines"])
        for line in kernel["lines"]:
            if any(line[name] for name in names):
                print(f"line {line['line']}:", *(line[name] for name in names))


if __name__ == "__main__":
    main(*sys.argv[1:])
