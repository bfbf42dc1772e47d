"""Installs packages from conda-forge with py-rattler, for a machine that has no conda.

conda_forge.py PREFIX PACKAGE...
"""

import asyncio
import sys
from pathlib import Path

import rattler


async def install(prefix: Path, packages: list[str]) -> None:
    """What the prefix already holds stays, at the same version if it can."""
    present = [rattler.PrefixRecord.from_path(path) for path in prefix.glob("conda-meta/*.json")]
    wanted = [*packages, *(record.name.normalized for record in present)]
    records = await rattler.solve(
        ["conda-forge"],
        wanted,
        locked_packages=present,
        virtual_packages=rattler.VirtualPackage.detect(rattler.VirtualPackageOverrides.from_env()),
    )
    await rattler.install(records, prefix, show_progress=False)


if __name__ == "__main__":
    try:
        asyncio.run(install(Path(sys.argv[1]), sys.argv[2:]))
    except Exception as error:  # rattler's errors have no base of their own
        sys.exit(f"cusim: error: could not install from conda-forge: {error}")
