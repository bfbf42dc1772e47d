"""Kernels with variables of each kind, for test/debugger/numba.test."""

import numpy as np
from numba import cuda


@cuda.jit(device=True)
def weigh(value, weight):
    return value * weight


@cuda.jit(cache=True)
def sums(values, out, count):
    tile = cuda.shared.array(4, np.float32)
    spare = cuda.shared.array(4, np.float32)
    i = cuda.grid(1)
    front, back = tile, spare
    back[i] = values[i]
    front, back = back, front
    cuda.syncthreads()
    total = 0
    for k in range(count):
        total += weigh(front[k], i)
    is_last = i == 3
    out[i] = -total if is_last else total


out = cuda.to_device(np.zeros(4))
sums[1, 4](cuda.to_device(np.array([0.5, 1, 2, 4], np.float32)), out, 3)
print(out.copy_to_host().tolist())
