"""Replaces the symbolic links of an installed tree, which a wheel cannot hold, with a list of them.

frontend/wheel/__init__.py makes them again, and share/cusim/cuda, to which those of NVIDIA's files
now lead.

    list_links.py PREFIX CUDA_ROOT LIST
"""

import json
import os
import sys
from pathlib import Path


def main(prefix: Path, cuda: Path, listing: Path) -> None:
    links = {}
    for link in sorted(filter(Path.is_symlink, prefix.rglob("*"))):
        target = link.readlink()
        if target.is_absolute():
            target = prefix / "share/cusim/cuda" / target.relative_to(cuda)
        else:
            target = link.parent / target
        links[str(link.relative_to(prefix))] = os.path.relpath(target, prefix)
        link.unlink()
    listing.write_text(json.dumps(links, indent=0))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
