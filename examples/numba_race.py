"""Reverses each row through shared memory, but forgets a barrier. Run it with --check."""

import numpy as np
from numba import cuda


@cuda.jit
def reverse(rows):
    copy = cuda.shared.array(64, np.int32)
    row, t = cuda.blockIdx.x, cuda.threadIdx.x
    copy[t] = rows[row, t]
    # A cuda.syncthreads() belongs here.
    rows[row, t] = copy[63 - t]


rows = cuda.to_device(np.tile(np.arange(64, dtype=np.int32), (128, 1)))
reverse[128, 64](rows)
print(rows[0, 0], "...", rows[0, 63])
