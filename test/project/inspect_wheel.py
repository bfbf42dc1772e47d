"""Prints a wheel's size, and fails if it is not fit to pass on.

It must need no more than its tag says, hold none of NVIDIA's files, and have each part's licence.

inspect_wheel.py WHEEL
"""

import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

# What PEP 600's manylinux_2_28 lets a wheel take from the system, less what cusim has no use for.
SYSTEM = re.compile(r"(lib(c|m|dl|rt|pthread|gcc_s)|ld-linux[\w-]*)\.so\.\d")
NEWEST_LIBGCC = (7, 0)
NVIDIAS_NOTICE = re.compile(rb"Copyright[^\n]{0,40}NVIDIA", re.IGNORECASE)


def faults_of_program(file: Path, names: set[str], glibc: tuple[int, ...]) -> Iterator[str]:
    listing = subprocess.check_output(["readelf", "--wide", "-d", "-V", file], text=True)
    for library in re.findall(r"\(NEEDED\).*\[(.*)\]", listing):
        if library not in names and not SYSTEM.fullmatch(library):
            yield f"needs {library}"
    for paths in re.findall(r"\(R(?:UN)?PATH\).*\[(.*)\]", listing):
        yield from (f"looks in {path}" for path in paths.split(":") if "$ORIGIN" not in path)
    for family, *version in re.findall(r"Name: (GLIBC|GCC)_(\d+)\.(\d+)\S* +Flags", listing):
        if tuple(map(int, version)) > (glibc if family == "GLIBC" else NEWEST_LIBGCC):
            yield f"needs {family} {'.'.join(version)}"


def main(wheel: Path) -> bool:
    glibc = tuple(map(int, re.findall(r"manylinux_(\d+)_(\d+)", wheel.name)[0]))
    faults = []
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
        files = [path for path in Path(folder).rglob("*") if path.is_file()]
        unpacked = sum(file.stat().st_size for file in files)
        for file in files:
            contents = file.read_bytes()
            if contents.startswith(b"\x7fELF"):
                found = list(faults_of_program(file, {each.name for each in files}, glibc))
            else:
                found = ["is NVIDIA's"] if NVIDIAS_NOTICE.search(contents) else []
            faults += [f"{file.relative_to(folder)} {fault}" for fault in found]
        listed = next(Path(folder).rglob("licenses/packages.txt"))
        for name in ["GPL-3.0.txt", *re.findall(r"^(\S+)-\S+-\S+: ", listed.read_text(), re.M)]:
            if not listed.with_name(name).exists():
                faults.append(f"the licences lack {name}")
    size = wheel.stat().st_size
    print(f"{wheel.name}: {size / 1e6:.1f} MB, {unpacked / 1e6:.1f} MB unpacked", *faults, sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
