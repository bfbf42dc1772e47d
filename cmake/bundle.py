"""Gives an installed cusim its own clang, lld and libraries, from the conda folder that built it.

They go in lib/cusim/llvm. The installation then needs only glibc and libgcc_s of the system.

    bundle.py CONDA BUILD PREFIX
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

TOOLS = ["bin/clang", "bin/ld.lld", "bin/llvm-ar"]
# These are asked for by name while a program runs. Each other library gets a name of its own, so
# that a process can hold it beside the system's copy.
LOADED_BY_NAME = ["libopenblas.so.0", "libomp.so", "libedit.so.0"]
LINKED_STATICALLY = ["lib/libLLVMCore.a", "lib/libstdc++.so.6"]
KEPT_TARGETS = {"NVPTX", "X86" if os.uname().machine == "x86_64" else "AArch64"}

conda, build, prefix = (Path(argument).resolve() for argument in sys.argv[1:])
bundle = prefix / "lib/cusim/llvm"


def run(tool: str, *arguments: str | Path) -> str:
    return subprocess.check_output([conda / "bin" / tool, *arguments], text=True)


def needed_libraries(file: Path) -> list[str]:
    """Those that are conda's. A process must have only one unwinder, so that is the system's."""
    names = run("patchelf", "--print-needed", file).split()
    return [name for name in names if (conda / "lib" / name).exists() and name != "libgcc_s.so.1"]


def with_their_needs(names: Iterable[str]) -> set[str]:
    found = set(names)
    for name in list(found):
        found |= with_their_needs(needed_libraries(conda / "lib" / name))
    return found


def private_name(library: str) -> str:
    return library if library in LOADED_BY_NAME else library.replace(".so", "-cusim.so", 1)


def link_small_llvm(name: str, users: list[Path], output: Path) -> None:
    """Links libLLVM again, with only what its users call. Most of it is for other processors."""

    def symbols(*options: str) -> set[str]:
        listed = run("llvm-nm", "--dynamic", "--just-symbol-name", *options, *users)
        return set(re.findall(r"^([\w.$]+)@+LLVM_", listed, re.MULTILINE))

    dropped = set(run("llvm-config", "--targets-built").split()) - KEPT_TARGETS
    options = []
    for symbol in sorted(symbols("--undefined-only")):
        # clang registers every target. For one that is dropped, it now registers NVPTX once more.
        if re.match(f"LLVMInitialize({'|'.join(dropped)})", symbol):
            options.append(f"--defsym={symbol}=LLVMInitializeNVPTXTargetInfo")
        else:
            options.append(f"--undefined={symbol}")
    version = "LLVM_" + name.partition(".so.")[2]
    archives = run("llvm-config", "--link-static", "--libnames").split()
    with tempfile.TemporaryDirectory() as scratch:
        exports, listed = Path(scratch, "exports"), Path(scratch, "options")
        exports.write_text(f"{version} {{ global: {'; '.join(sorted(symbols()))}; local: *; }};")
        listed.write_text("\n".join(options))
        run(
            *("clang++", "-shared", "-fuse-ld=lld", "-o", output, f"-Wl,-soname,{name}"),
            f"-Wl,@{listed},--version-script={exports}",
            "-Wl,--undefined-version,--gc-sections,--icf=safe,-Bsymbolic-functions,-z,defs",
            *(conda / "lib" / archive for archive in archives),
            *("-lz", "-lzstd", "-l:libxml2.so.16", "-pthread", "-ldl", "-lrt"),
        )


def make_independent(file: Path, links: Iterable[Path] = ()) -> None:
    """Strips the file, and has it find the bundle from its own folder and from each link's."""
    run("llvm-strip", file)
    needed = needed_libraries(file)
    paths = run("patchelf", "--print-rpath", file).strip().split(":")
    paths = [path for path in paths if path.startswith("$ORIGIN") and bundle not in file.parents]
    for spelling in [file, *links] if needed else []:
        paths.append(f"$ORIGIN/{os.path.relpath(bundle / 'lib', spelling.parent)}")
    run("patchelf", "--set-rpath", ":".join(sorted(set(paths))) or "$ORIGIN", file)
    for name in needed:
        run("patchelf", "--replace-needed", name, private_name(name), file)


def copy_licences(files: list[str]) -> None:
    """Those of the packages that hold the files, with a list that names each package's build."""
    folder = prefix / "share/doc/cusim/licenses"
    folder.mkdir(parents=True, exist_ok=True)
    wanted = {str((conda / file).resolve().relative_to(conda)) for file in files}
    lines = ["These packages of conda-forge, whose recipes name their sources, are in cusim:"]
    for record in sorted(conda.glob("conda-meta/*.json")):
        package = json.loads(record.read_text())
        if not wanted.isdisjoint(package["files"]):
            lines.append(f"{record.stem}: {package['license']}")
            texts = sorted(Path(package["extracted_package_dir"]).glob("*/licenses"))
            if not texts:
                print(f"cusim: warning: conda's cache no longer has the licence of {record.stem}")
            for text in texts:
                shutil.copytree(text, folder / package["name"], dirs_exist_ok=True)
        # GCC's libraries and elfutils refer to the GPL, but only binutils comes with its text.
        for text in Path(package["extracted_package_dir"]).glob("*/licenses/COPYING3"):
            shutil.copy(text, folder / "GPL-3.0.txt")
    (folder / "packages.txt").write_text("\n".join(lines) + "\n")
    stb = (build / "include/stb/stb_ds.h").read_text()
    (folder / "stb.txt").write_text(stb[stb.rindex("/*") :])


def is_linked(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF" and path.suffix != ".o"


def main() -> None:
    # The prefix may hold other software too, so the build tree says which files are cusim's.
    built = [path for top in ("bin", "lib") for path in (build / top).rglob("*") if path.is_file()]
    installed = [prefix / path.relative_to(build) for path in built if is_linked(path)]
    own = [path for path in installed if not path.is_symlink()]
    users = [*own, *(conda / tool for tool in TOOLS)]
    needed = [name for user in users for name in needed_libraries(user)]
    libraries = with_their_needs(needed + LOADED_BY_NAME)

    shutil.rmtree(bundle, ignore_errors=True)
    headers = next(conda.glob("lib/clang/*/include"))
    shutil.copytree(headers, bundle / headers.relative_to(conda))
    (bundle / "bin").mkdir()
    for tool in TOOLS:
        shutil.copy(conda / tool, bundle / tool)
        make_independent(bundle / tool)
    for name in libraries:
        copy = bundle / "lib" / private_name(name)
        if name.startswith("libLLVM"):
            clang = [conda / "lib" / each for each in libraries if each.startswith("libclang")]
            link_small_llvm(name, clang + [conda / tool for tool in TOOLS], copy)
        else:
            shutil.copy(conda / "lib" / name, copy)
        make_independent(copy)
        run("patchelf", "--set-soname", copy.name, copy)
    for file in own:
        make_independent(file, [link for link in installed if link.samefile(file)])
    copy_licences([*TOOLS, *LINKED_STATICALLY, *(f"lib/{name}" for name in libraries)])


main()
