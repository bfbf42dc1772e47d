"""Measures cusim's speed, as ratios. scripts/bench runs it; docs/performance.md explains it."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

HERE = Path(__file__).resolve().parent
SOURCES = ("basic.cu", "shapes.cu", "cooperative.cu", "irregular.cu")
OWN_FLAGS = {"irregular.cu": ["--use_fast_math"], "hopper.cu": ["-arch=sm_90a"]}
TWINS = ("saxpy", "sgemm", "reduce", "histogram", "mandelbrot")
# cusim compiles host code to forgive faults, which would slow the serial loops.
ORDINARY_HOST = "-Xcompiler=-fno-wrapv,-fno-wrapv-pointer,-fstrict-aliasing,-ffinite-loops"
OCLGRIND_SHRINK = 64
NUMBA_WIDTH = 128
FOOTPRINT_MIB = 4
COMPUTE_BOUND = (
    ("basic.cu", "sgemm"),
    ("basic.cu", "mandelbrot"),
    ("shapes.cu", "hash"),
    ("shapes.cu", "math"),
    ("cooperative.cu", "cub_sort"),
    ("cooperative.cu", "grid_barriers"),
)


def output_of(command: Sequence[str | Path], **environment: str) -> str:
    result = subprocess.run(
        command, env=os.environ | environment, stdout=subprocess.PIPE, text=True, check=False
    )
    if result.returncode:
        sys.exit(f"bench: status {result.returncode} from: {' '.join(map(str, command))}")
    return result.stdout


def figures_of(command: Sequence[str | Path], **environment: str) -> dict[str, float]:
    pairs = re.findall(r"(\w+)=([\d.]+)", output_of(command, **environment))
    return {name: float(value) for name, value in pairs}


def seconds_of(command: Sequence[str | Path]) -> float:
    start = time.perf_counter()
    output_of(command)
    return time.perf_counter() - start


def answer(session: subprocess.Popen[bytes], command: str, expected: bytes) -> float:
    """Gives the debugger a command, and returns the seconds until its next prompt."""
    assert session.stdin and session.stdout
    start, text = time.perf_counter(), b""
    os.write(session.stdin.fileno(), command.encode())
    while not text.endswith(b"(cusim) ") and (more := os.read(session.stdout.fileno(), 4096)):
        text += more
    if expected not in text:
        sys.exit(f"bench: the debugger answers {text!r}")
    return time.perf_counter() - start


def peak_kib(process: int) -> int:
    return int(Path(f"/proc/{process}/status").read_text().split("VmHWM:")[1].split()[0])


@dataclass
class Bench:
    build: Path
    runs: int

    @property
    def cusim(self) -> Path:
        return self.build / "bin/cusim-run"

    def kernel(self, source: str, name: str, *options: str, jobs: int = 1) -> dict[str, float]:
        flags = [ORDINARY_HOST, *OWN_FLAGS.get(source, []), "--jobs", str(jobs), *options]
        return figures_of([self.cusim, *flags, HERE / source, "--", name])

    def seconds(self, source: str, name: str, *options: str, jobs: int = 1) -> float:
        return self.kernel(source, name, *options, jobs=jobs)["kernel_s"]

    def ratio(self, source: str, name: str, *options: str) -> float:
        return median(self.kernel(source, name, *options)["ratio"] for _ in range(self.runs))

    def gain(self, source: str, name: str, *options: str) -> float:
        return median(
            self.seconds(source, name, *options) / self.seconds(source, name, *options, jobs=2)
            for _ in range(self.runs)
        )

    def for_each_kernel(
        self, measure: Callable[[str, str], float], worst: Callable[[list[float]], float]
    ) -> None:
        figures: list[float] = []
        for source in SOURCES:
            for name in output_of([self.cusim, HERE / source]).split():
                figures.append(measure(source, name))
                print(f"  {name:16}{figures[-1]:8.2f}", flush=True)
        print(f"  {'geometric mean':16}{geometric_mean(figures):8.2f}")
        print(f"  {'worst':16}{worst(figures):8.2f}")

    def serial(self) -> None:
        """cusim's time on one thread, over the serial loop's"""
        self.for_each_kernel(self.ratio, max)

    def checked(self) -> None:
        """The same under --check"""
        self.for_each_kernel(lambda source, name: self.ratio(source, name, "--check"), max)

    def coverage(self) -> None:
        """The time on one thread with --device-coverage, over that without"""

        def cost(source: str, name: str) -> float:
            return median(
                self.seconds(source, name, "--device-coverage", os.devnull)
                / self.seconds(source, name)
                for _ in range(self.runs)
            )

        self.for_each_kernel(cost, max)

    def hopper(self) -> None:
        """The same, with no check, for a 1,024-wide product by wgmma"""
        for name in ("wgmma", "wgmma_fractions"):
            print(f"  {name:16}{self.ratio('hopper.cu', name):8.2f}", flush=True)

    def sort(self) -> None:
        """CUB's DeviceRadixSort of 4 million keys on one thread, over std::sort"""
        for label, options in (("plain", []), ("--check", ["--check"])):
            print(f"  {label:16}{self.ratio('device_sort.cu', 'device_sort', *options):8.2f}")

    def twin_ratios(self, name: str) -> tuple[float, float]:
        twin: list[str | Path] = [self.build / "test/twins", HERE / "twins.cl", name]
        pocl = figures_of([*twin, "1", "3"], POCL_MAX_PTHREAD_COUNT="1", OCL_ICD_VENDORS="pocl.icd")
        oclgrind = figures_of(["oclgrind", "--num-threads", "1", *twin, str(OCLGRIND_SHRINK), "1"])
        return (
            pocl["kernel_s"] / self.seconds("basic.cu", name),
            oclgrind["kernel_s"] / self.seconds("basic.cu", name, f"-DSHRINK={OCLGRIND_SHRINK}"),
        )

    def peers(self) -> None:
        """PoCL's time and Oclgrind's, over cusim's, all on one thread"""
        if not shutil.which("oclgrind") or not (self.build / "test/twins").exists():
            print("  left out: Oclgrind, PoCL or OpenCL's headers are missing")
            return
        rows = []
        for name in TWINS:
            runs = [self.twin_ratios(name) for _ in range(self.runs)]
            rows.append([median(column) for column in zip(*runs, strict=True)])
            print(f"  {name:16}{rows[-1][0]:8.2f}{rows[-1][1]:8.0f}", flush=True)
        pocl, oclgrind = (geometric_mean(column) for column in zip(*rows, strict=True))
        print(f"  {'geometric mean':16}{pocl:8.2f}{oclgrind:8.0f}")

    def cores(self) -> None:
        """The time on one thread, over the time on two"""
        for source, name in COMPUTE_BOUND:
            print(f"  {name:16}{self.gain(source, name):8.2f}", flush=True)

    def checked_cores(self) -> None:
        """The time under --check on one thread, over the time on two"""
        self.for_each_kernel(lambda source, name: self.gain(source, name, "--check"), min)

    def checked_memory(self) -> None:
        """Peak memory under --check, over the device memory touched, on one thread and on two"""
        for pattern in ("contiguous", "scattered", "managed", "updated", "read-twice"):
            for mib in (FOOTPRINT_MIB, 10 * FOOTPRINT_MIB):
                program: list[str | Path] = [HERE / "footprint.cu", "--", pattern, str(mib * 1024)]
                one, two = (
                    figures_of([self.cusim, "--check", "--jobs", jobs, *program])["ratio"]
                    for jobs in ("1", "2")
                )
                print(f"  {pattern:11}{mib:3} MiB{one:7.2f}{two:7.2f}", flush=True)

    def growth(self) -> None:
        """Time and peak memory with ten times the blocks, over those before"""
        runs = [
            [
                figures_of([self.cusim, "--jobs", "1", HERE / "growth.cu", "--", str(blocks)])
                for blocks in (100_000, 1_000_000)
            ]
            for _ in range(self.runs)
        ]
        for label, figure in (("time", "kernel_s"), ("memory", "peak_kib")):
            print(f"  {label:16}{median(many[figure] / few[figure] for few, many in runs):8.2f}")

    def debugger_ratios(self, name: str, condition: str) -> list[float]:
        program: list[str | Path] = [HERE / "many_blocks.cu", "--", name]
        begun = time.perf_counter()
        _, status, usage = os.wait4(
            os.posix_spawn(self.cusim, (self.cusim, *program), os.environ), 0
        )
        if status:
            sys.exit(f"bench: {name} has failed")
        plain, begun = time.perf_counter() - begun, time.perf_counter()
        with subprocess.Popen(
            [self.cusim, "--debugger", *program], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as session:
            answer(session, "", b"")
            answer(session, f"break keep if {condition}\n", b"Breakpoint 1 in keep")
            launch = answer(session, "run\n", b"block (65535,0,0)")
            reached = time.perf_counter() - begun
            back = answer(session, "reverse-step\n", b"keep(data")
            return [reached / plain, back / launch, peak_kib(session.pid) / usage.ru_maxrss]

    def debugger(self) -> None:
        """Time to a breakpoint, over a plain run's; a step back, over the launch; peak memory"""
        for name in output_of([self.cusim, HERE / "many_blocks.cu"]).split():
            for condition in ("blockIdx.x == 65535", "i / blockDim.x == 65535"):
                runs = [self.debugger_ratios(name, condition) for _ in range(self.runs + 1)][1:]
                figures = "".join(f"{median(column):8.2f}" for column in zip(*runs, strict=True))
                print(f"  {name:16}{condition:24}{figures}", flush=True)

    def libraries(self) -> None:
        """The time of a 2,048-wide cublasSgemm, over that of OpenBLAS called directly"""
        for label, options in (("plain", []), ("--check", ["--check"])):
            command: list[str | Path] = [self.cusim, *options, HERE / "sgemm.cu", "-lcublas"]
            ratio = median(figures_of(command)["ratio"] for _ in range(self.runs))
            print(f"  {label:16}{ratio:8.2f}")

    def numba(self) -> None:
        """The time of Numba's simulator for a tiled product, over cusim's, both on one core"""
        python: list[str | Path] = [self.build / "test/stacks/bin/python3"]
        script = [*python, HERE / "numba_product.py", str(NUMBA_WIDTH)]
        quiet = {"NUMBA_CUDA_LOW_OCCUPANCY_WARNINGS": "0", "OPENBLAS_NUM_THREADS": "1"}
        simulator = figures_of(script, NUMBA_ENABLE_CUDASIM="1", **quiet)["kernel_s"]
        for label, options in (("plain", []), ("--check", ["--check"])):
            command: list[str | Path] = [self.cusim, "--jobs", "1", *options, "--exec", *script]
            own = median(figures_of(command, **quiet)["kernel_s"] for _ in range(self.runs))
            print(f"  {label:16}{simulator / own:8.0f}", flush=True)

    def triton(self) -> None:
        """The time of Triton's interpreter, over cusim's, both on one core"""
        python = self.build / "test/torch/bin/python3"
        if not python.exists():
            print("  left out: PyTorch is missing")
            return
        script = [python, HERE / "triton_kernels.py"]
        alone = {"OPENBLAS_NUM_THREADS": "1", "TRITON_DEFAULT_FP_FUSION": "1"}
        theirs = figures_of(script, TRITON_INTERPRET="1", **alone)
        command: list[str | Path] = [self.cusim, "--jobs", "1", "--exec", *script]
        runs = [figures_of(command, **alone) for _ in range(self.runs)]
        ratios = {name: theirs[name] / median(run[name] for run in runs) for name in theirs}
        for name, ratio in (ratios | {"geometric mean": geometric_mean(ratios.values())}).items():
            print(f"  {name:16}{ratio:8.0f}")

    def edit(self) -> None:
        """From examples/reduce.cu to its result, over nvcc's time to compile and link it"""
        nvcc = shutil.which("nvcc")
        if not nvcc:
            print("  left out: nvcc is missing")
            return
        text = (HERE.parents[1] / "examples/reduce.cu").read_text()
        edited, unedited = [], []
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "reduce.cu")
            source.write_text(text)
            output_of([self.cusim, source])
            for run in range(self.runs):
                source.write_text(f"{text}\nint edit_{run};\n")
                real = seconds_of([nvcc, "-arch=sm_80", source, "-o", Path(folder, "reduce")])
                edited.append(seconds_of([self.cusim, source]) / real)
                unedited.append(seconds_of([self.cusim, source]) / real)
        print(f"  {'edited':16}{median(edited):8.3f}\n  {'unedited':16}{median(unedited):8.3f}")


def main() -> None:
    parts: dict[str, Callable[[Bench], None]] = {
        part.__name__: part
        for part in (
            Bench.serial,
            Bench.checked,
            Bench.hopper,
            Bench.sort,
            Bench.peers,
            Bench.cores,
            Bench.checked_cores,
            Bench.checked_memory,
            Bench.growth,
            Bench.debugger,
            Bench.libraries,
            Bench.numba,
            Bench.triton,
            Bench.edit,
            Bench.coverage,
        )
    }
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--runs", type=int, default=5, help="each figure is the median of so many")
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}; all if none"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    for name in arguments.parts or parts:
        print(f"{parts[name].__doc__}:", flush=True)
        parts[name](Bench(arguments.build, arguments.runs))


if __name__ == "__main__":
    main()
