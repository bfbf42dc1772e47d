"""Prints the processor time of a tiled product in Numba, compilation aside.

Its argument is the width of the matrices.
"""

import sys
import time

import numpy as np
from numba import cuda, float32

TILE = 16


@cuda.jit
def product(a, b, c):
    tile_a = cuda.shared.array((TILE, TILE), float32)
    tile_b = cuda.shared.array((TILE, TILE), float32)
    column, row = cuda.grid(2)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    total = float32(0)
    for start in range(0, a.shape[1], TILE):
        tile_a[y, x] = a[row, start + x]
        tile_b[y, x] = b[start + y, column]
        cuda.syncthreads()
        for k in range(TILE):
            total += tile_a[y, k] * tile_b[k, x]
        cuda.syncthreads()
    c[row, column] = total


def seconds_for(width):
    # Small whole numbers, so that the product is exact.
    a, b = np.random.default_rng(0).integers(-4, 5, (2, width, width)).astype(np.float32)
    arrays = [cuda.to_device(each) for each in (a, b, np.zeros_like(a))]
    start = time.process_time()
    product[(width // TILE,) * 2, (TILE, TILE)](*arrays)
    cuda.synchronize()
    seconds = time.process_time() - start
    assert np.array_equal(arrays[2].copy_to_host(), a @ b)
    return seconds


seconds_for(TILE)
print(f"kernel_s={seconds_for(int(sys.argv[1])):.6f}")
