"""Fails if a page links to a file or heading that is gone, or names code that has moved.

In the pages, "`name` in `path`" says that the file holds that name.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LINK = re.compile(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)")
SOURCE = re.compile(r"(?:`(\w+)` in\s+)?`((?:interp|runtime|frontend)/[\w/.]+)`")


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def faults(root: Path, page: Path) -> Iterator[str]:
    text = page.read_text()
    for file, anchor in LINK.findall(text):
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield f"{page.name}: nothing is at {file}#{anchor}"
    for name, file in SOURCE.findall(text):
        path = root / file
        if not path.exists() or (path.is_file() and name not in path.read_text()):
            yield f"{page.name}: {name or 'nothing'} is not in {file}"


def main(root: Path) -> int:
    pages = [*root.glob("*.md"), *root.glob("docs/*.md")]
    found = [fault for page in sorted(pages) for fault in faults(root, page)]
    for fault in found:
        print(fault)
    return bool(found)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
