"""Two tests for pytest, of which the first runs in a forked child."""

import multiprocessing

import numpy as np
from numba import cuda


@cuda.jit(device=True)
def clamp(value):  # = 24, clamp 24
    if value > 5:  # = 24 [14 10]
        return 5  # = 14
    return value  # = 10


@cuda.jit
def never(out):  # = 0, never 0
    """No test launches it, so Numba never compiles it."""
    out[0] = 1  # = 0


@cuda.jit(cache=True)
def sums(out, n):  # = 64, sums 64
    i = cuda.grid(1)  # = 64
    if i >= n:  # = 64 [40 24]
        return  # = 40
    total = 0  # = 24
    for j in range(4):  # = 120 [96 24]
        if j == 2:  # = 96 [24 72]
            continue  # = 24
        total += j // n  # = 72
    while total < 2:  # = 72 [24 0 24 24]
        total += 1  # = 48
    if i > 100:  # = 24 [0 24]
        total = 7  # = 0
    out[i] = clamp(i) + total  # = 24


def launch(n):
    out = cuda.to_device(np.zeros(32, np.int64))
    sums[1, 32](out, n)
    assert out.copy_to_host()[n - 1] == min(n - 1, 5) + 2


def test_in_child():
    child = multiprocessing.get_context("fork").Process(target=launch, args=(4,))
    child.start()
    child.join()
    assert child.exitcode == 0


def test_here():
    launch(20)
