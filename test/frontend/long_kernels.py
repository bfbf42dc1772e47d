"""Fails if compiling or running a long kernel grows much faster than its length.

Usage: long_kernels.py CUSIM_NVCC FOLDER

At eight times the length, linear growth takes at most eight times as much, and quadratic growth
takes 64. This compares processor time, which other programs on the machine hardly change.
"""

import os
import subprocess
import sys
from pathlib import Path

FACTOR = 8
MOST_GROWTH = 24
# Shorter times are mostly noise.
LEAST_SECONDS = 0.03

# Each shape is a length and a line. v{far} stays live for long, so that many registers are in use.
SHAPES = {
    "locals": (2500, "float v{n} = v{before} * 0.5f + v{far} * q[{n} % 32];"),
    "ifs": (1500, "float v{n} = v{before}; if (v{n} > q[{n} % 32]) v{n} -= v{far};"),
    "calls": (1500, "float v{n} = limit(v{before} + v{far}, q + {n} % 32);"),
}
PROGRAM = """
__device__ inline float limit(float value, float *most) {{
  if (value > 1) value = *most;
  return value;
}}
__global__ void chain(float *q) {{
  float v0 = q[0], v1 = q[1];
  {lines}
  q[32 + threadIdx.x] = v{last};
}}
int main() {{
  float *q;
  cudaMalloc(&q, 64 * sizeof *q);
  cudaMemset(q, 0, 64 * sizeof *q);
  chain<<<1, 32>>>(q);
  return cudaDeviceSynchronize() || cudaFree(q);
}}
"""


def cost(command: list[str], options: str = "") -> tuple[float, float]:
    """The seconds and the peak memory of a command and its children."""
    process = subprocess.Popen(command, env={**os.environ, "CUSIM_OPTIONS": options})
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{command} failed")
    return max(usage.ru_utime + usage.ru_stime, LEAST_SECONDS), usage.ru_maxrss


def measure(compiler: str, folder: Path, line: str, length: int) -> dict[str, tuple[float, float]]:
    lines = (line.format(n=n, before=n - 1, far=n * 7919 % (n - 1) // 2) for n in range(2, length))
    source, program = folder / "chain.cu", str(folder / "chain")
    # The comment keeps the program out of the cache.
    text = PROGRAM.format(lines="\n  ".join(lines), last=length - 1)
    source.write_text(f"// {os.urandom(8).hex()}{text}")
    return {
        "compile": cost([compiler, str(source), "-o", program]),
        "run": cost([program]),
        "check": cost([program], "--check"),
    }


def main(compiler: str, folder: Path) -> int:
    folder.mkdir(parents=True, exist_ok=True)
    measure(compiler, folder, SHAPES["locals"][1], 3)  # precompiles the headers
    status = 0
    for shape, (length, line) in SHAPES.items():
        short = measure(compiler, folder, line, length)
        long = measure(compiler, folder, line, FACTOR * length)
        for step in short:
            time, memory = (b / a for a, b in zip(short[step], long[step], strict=True))
            print(f"{shape}, {step}: {time:.1f} times the time, {memory:.1f} times the memory")
            status |= max(time, memory) > MOST_GROWTH
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], Path(sys.argv[2])))
