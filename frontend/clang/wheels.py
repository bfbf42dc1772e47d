"""Has pip download a wheel, and copies its headers to a folder. wheels.c runs this."""

import subprocess
import sys
import zipfile
from pathlib import Path


def main(requirement: str, scratch: Path, folder: Path) -> int:
    scratch.mkdir()
    download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--no-cache-dir"]
    download += ["--disable-pip-version-check", "--retries=1", "--only-binary=:all:", requirement]
    if subprocess.run(download, cwd=scratch, check=False).returncode:
        return 1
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
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])))
    except (OSError, zipfile.BadZipFile) as error:
        sys.exit(str(error))
