"""Writes a self-checking CUDA program of random kernels, one for each seed.

A kernel that fails is named by its seed, and COUNT 1 writes it alone.
"""

import argparse

import arithmetic
import launches
import warps

GENERATORS = {"arithmetic": arithmetic.kernel, "launches": launches.kernel, "warps": warps.kernel}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("generator", choices=GENERATORS)
    parser.add_argument("first_seed", type=int)
    parser.add_argument("count", type=int)
    options = parser.parse_args()

    seeds = range(options.first_seed, options.first_seed + options.count)
    kernels = [GENERATORS[options.generator](seed) for seed in seeds]
    print(f'#include "{options.generator}.cuh"')
    for lines, _ in kernels:
        print("", *lines, sep="\n")
    print("\nint main() {", *(f"  {check}" for _, check in kernels), sep="\n")
    print("  return finish();\n}")


if __name__ == "__main__":
    main()
