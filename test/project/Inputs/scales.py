"""scales.py SIZE COMMAND...: fails unless the command's cost grows in step with its last argument.

It is run with SIZE and with ten times that. Quadratic growth would give a ratio near 100; the
margin below that is for a busy machine.
"""

import os
import sys

MOST_TIME_RATIO = 35
MOST_MEMORY_RATIO = 12


def cost(command: list[str], size: int) -> tuple[float, int]:
    """Processor seconds, and peak KiB."""
    process = os.posix_spawnp(command[0], [*command, str(size)], os.environ)
    _, status, usage = os.wait4(process, 0)
    if status:
        sys.exit(f"{command} failed at size {size}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss


def main(size: int, command: list[str]) -> int:
    small_time, small_memory = cost(command, size)
    large_time, large_memory = cost(command, 10 * size)
    print(
        f"{command[-1]}: {small_time:.3f} to {large_time:.3f} s ({large_time / small_time:.1f}), "
        f"{small_memory} to {large_memory} KiB ({large_memory / small_memory:.1f})"
    )
    slow = large_time > MOST_TIME_RATIO * small_time
    return slow or large_memory > MOST_MEMORY_RATIO * small_memory


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), sys.argv[2:]))
