"""The lit suite's settings: what is a test, its substitutions, features and environment."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import lit.formats
import lit.Test
from lit.TestingConfig import SubstituteCaptures

HARNESS = Path(__file__).resolve().parent
TESTS = HARNESS.parent
TIMEOUT_SECONDS = 300
DEVICES = ("cusim", "gpu", "nvcc-compile")
# Makes root heed the modes of files.
UNPRIVILEGED = "" if os.geteuid() else "setpriv --bounding-set=-dac_override --inh-caps=-all"


class ConformanceOnly(lit.formats.ShTest):  # type: ignore[misc]
    """Passes over the tests that are about cusim itself, which mean nothing under nvcc."""

    def execute(self, test: Any, lit_config: Any) -> Any:
        if b"%conform" not in Path(test.getSourcePath()).read_bytes():
            return lit.Test.Result(lit.Test.UNSUPPORTED, "not a conformance test")
        return super().execute(test, lit_config)


def quote(*words: str | Path) -> str:
    return shlex.join(map(str, words))


def succeeds(command: str) -> bool:
    return subprocess.run(command, shell=True, capture_output=True, check=False).returncode == 0


def through_nvcc(device: str) -> list[tuple[str, Any]]:
    """Keeps the lines that use %conform or make its inputs, so that nothing of cusim's runs."""
    if device == "cusim":
        return []
    kept = r"%conform|> %t[.\w]*\.cu$|%cusim-nvcc -(fatbin|cubin) "
    rules = [
        (rf"^(%dbg\([^)]*\))(?!.*({kept})).*", SubstituteCaptures(r"\1 true")),
        ("%cusim-nvcc", "nvcc -arch=native" if device == "gpu" else "nvcc"),
    ]
    if device == "nvcc-compile":  # there is no output to check
        rules.append((r"(%conform[^|&]*)[|&].*", SubstituteCaptures(r"\1")))
    return rules


def substitutions(site: dict[str, str], device: str) -> list[tuple[str, Any]]:
    build = Path(site["build"])
    include = f"-I{TESTS / 'include'}"
    conform = quote(HARNESS / "conform", device)
    return [
        *through_nvcc(device),
        ("%conform-seeds", f"{conform} 20 {quote(include)}"),
        ("%conform", f"{conform} 1 {quote(include)}"),
        ("%cusim-run", quote(build / "bin/cusim-run", include)),
        ("%cusim-nvcc", quote(build / "bin/cusim-nvcc")),
        ("%status", quote(HARNESS / "status")),
        ("%unprivileged", UNPRIVILEGED),
        ("%python", quote(sys.executable)),
        ("%cmake", quote(site["cmake"])),
        ("%cuda-root", quote(site["cuda_root"])),
        ("%wheels", quote(build / "test/wheels")),
        ("%build", quote(build)),
        ("%root", quote(TESTS.parent)),
        ("%unit", quote(build / "test/unit") + "/$(basename %s .c)"),
    ]


def configure(config: Any, lit_config: Any) -> None:
    if "site" not in lit_config.params:
        lit_config.fatal("run the tests through build/bin/cusim-lit")
    site: dict[str, str] = json.loads(Path(lit_config.params["site"]).read_text())
    device = lit_config.params.get("device", "cusim")
    if device not in DEVICES:
        lit_config.fatal(f"the parameter 'device' is one of {', '.join(DEVICES)}")
    build = Path(site["build"])

    config.name = "cusim"
    test_format = lit.formats.ShTest if device == "cusim" else ConformanceOnly
    config.test_format = test_format(execute_external=True)
    config.suffixes = [".cu", ".ll", ".test"]
    config.excludes = ["Inputs", "harness", "include"]
    config.test_source_root = str(TESTS)
    config.test_exec_root = str(build / "test/work")
    config.substitutions += substitutions(site, device)
    pythons = {
        name: Path(lit_config.params.get(name, build / "test" / name), "bin")
        for name in ("stacks", "torch")
    }
    config.substitutions += [
        *((f"%with-{name}", f'env PATH={quote(path)}:"$PATH"') for name, path in pythons.items()),
        ("%racy", f"env TSAN_OPTIONS=\"$TSAN_OPTIONS suppressions='{HARNESS / 'tsan_racy.txt'}'\""),
        ("%first-seed", lit_config.params.get("first_seed", "1")),
        ("%kernels", lit_config.params.get("kernels", "100")),
    ]
    if not lit_config.maxIndividualTestTime and lit_config.maxIndividualTestTimeIsSupported[0]:
        lit_config.maxIndividualTestTime = TIMEOUT_SECONDS * (4 if site["sanitize"] else 1)

    tools = [build / "bin", Path(site["filecheck"]).parent, site["llvm_tools"]]
    config.environment["PATH"] = os.pathsep.join([*map(str, tools), os.environ["PATH"]])
    config.environment["XDG_CACHE_HOME"] = str(build / "test/cache")
    # Most tests' launches are too short to be spread otherwise: see interp/sched/spread.h.
    config.environment["CUSIM_SPREAD_EAGERLY"] = "1"
    config.environment["HOME"] = os.environ.get("HOME", "/")
    config.environment["UBSAN_OPTIONS"] = os.environ.get("UBSAN_OPTIONS", "halt_on_error=1")
    # Tests of crashes are about cusim's handler, which gives way to one that came before it.
    config.environment["ASAN_OPTIONS"] = "handle_segv=0"
    # By default TSan waits a whole second at each exit for the other threads to race.
    config.environment["TSAN_OPTIONS"] = (
        f"handle_segv=0 atexit_sleep_ms=20 suppressions='{HARNESS / 'tsan.txt'}'"
    )

    features = {
        "all": "all" in lit_config.params,
        "file-modes": succeeds(f"{UNPRIVILEGED} true"),
        "localedef": shutil.which("localedef") and Path("/usr/share/i18n/charmaps").exists(),
        "private-mounts": succeeds("unshare --map-root-user --mount mount -t tmpfs none /mnt"),
        "nvcc": shutil.which("nvcc"),
        "nvidia-curand": Path(site["cuda_root"], "lib64/libcurand.so").exists(),
        "recent-cccl": site["cccl_root"],
        "sanitizer": site["sanitize"],
        "thread-sanitizer": site["sanitize"] == "thread",
        # Python cannot load a library that is built with a sanitizer.
        **{name: path.exists() and not site["sanitize"] for name, path in pythons.items()},
        "through-nvcc": device != "cusim",
    }
    config.available_features.update(name for name, present in features.items() if present)
