"""Has pip download wheels, and copies their headers or programs to a folder. wheels.c runs this."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path


def copy_headers(requirement: str, scratch: Path, folder: Path) -> None:
    with zipfile.ZipFile(next(scratch.glob("*.whl"))) as wheel:
        for member in wheel.infolist():
            name = member.filename.partition("/include/")[2]
            if member.filename.endswith("/License.txt"):
                name = f"licenses/{requirement.partition('=')[0]}.txt"
            if name and not member.is_dir():
                # A compiler that runs meanwhile must never see half a header.
                member.filename = f"{name}.part"
                part = Path(wheel.extract(member, folder))
                part.replace(part.with_suffix(""))


def copy_folder(inside: str, scratch: Path, folder: Path) -> None:
    """The folder appears whole or not at all."""
    part = folder.with_suffix(".part")
    shutil.rmtree(part, ignore_errors=True)
    for path in scratch.glob("*.whl"):
        with zipfile.ZipFile(path) as wheel:
            for member in wheel.infolist():
                name = member.filename.partition(inside)[2]
                if member.filename.endswith("/License.txt"):
                    name = "License.txt"
                if name and not member.is_dir() and "/lib64/" not in name:
                    member.filename = name
                    Path(wheel.extract(member, part)).chmod(0o755 if "bin/" in name else 0o644)
    part.rename(folder)


def main(wanted: str, requirements: str, scratch: Path, folder: Path) -> int:
    scratch.mkdir()
    download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--no-cache-dir"]
    download += ["--disable-pip-version-check", "--retries=1", "--only-binary=:all:"]
    if subprocess.run(download + requirements.split(), cwd=scratch, check=False).returncode:
        return 1
    if wanted == "headers":
        copy_headers(requirements, scratch, folder)
    else:
        inside = "nvidia/cu13/include/cccl/" if wanted == "cccl" else "nvidia/cu13/"
        copy_folder(inside, scratch, folder)
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1], sys.argv[2], Path(sys.argv[3]), Path(sys.argv[4])))
    except (OSError, zipfile.BadZipFile) as error:
        sys.exit(str(error))
