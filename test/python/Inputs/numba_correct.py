"""Correct kernels over Numba's features, each held to NumPy. Its argument is the package."""

import math
import sys

import numpy as np

IS_MLIR = sys.argv[1] == "mlir"
if IS_MLIR:
    from numba_cuda_mlir import cuda
else:
    from numba import cuda

FULL = 0xFFFFFFFF
WEIGHTS = np.array([1, 2, 4], np.int32)
lanes = np.arange(32)


def run(kernel, grid, block, *arrays, shared_bytes=0):
    on_device = [cuda.to_device(array) for array in arrays]
    kernel[grid, block, 0, shared_bytes](*on_device)
    return [array.copy_to_host() for array in on_device]


@cuda.jit(device=True)
def weighted(window):
    total, index = 0, 0
    for weight in cuda.const.array_like(WEIGHTS):
        total += weight * window[index]
        index += 1  # noqa: SIM113
    return total


@cuda.jit
def arrays(source, out):
    tile = cuda.shared.array((4, 8), np.int32)
    dynamic = cuda.shared.array(0, np.int32)
    window = cuda.local.array(3, np.int32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    tile[y, x] = source[y, x]
    dynamic[8 * y + x] = source[y][x]
    cuda.syncthreads()
    for step in range(3):
        window[step] = tile[y, x - step]  # a negative index counts from the end
    out[0, y, x] = weighted(window)
    out[1, y, x] = dynamic[31 - 8 * y - x]
    for last in range(7, -1, -2):
        if last < x:
            break
    out[2, y, x] = last


source = np.asfortranarray(lanes.reshape(4, 8), np.int32)
_, out = run(arrays, 1, (8, 4), source, np.zeros((3, 4, 8), np.int32), shared_bytes=128)
assert (out[0] == sum(weight * np.roll(source, i, 1) for i, weight in enumerate(WEIGHTS))).all()
assert (out[1] == source[::-1, ::-1]).all()
assert (out[2] == [1, 1, 1, 1, 3, 3, 5, 5]).all()


@cuda.jit
def warps(out):
    lane = cuda.laneid
    out[0, lane] = cuda.shfl_sync(FULL, lane, 3)
    out[1, lane] = cuda.shfl_up_sync(FULL, lane, 1)
    out[2, lane] = cuda.shfl_down_sync(FULL, lane + 0.5, 2)
    out[3, lane] = cuda.shfl_xor_sync(FULL, lane, 5)
    out[4, lane] = cuda.ballot_sync(FULL, lane < 4)
    out[5, lane] = cuda.all_sync(FULL, lane < 31) + 2 * cuda.any_sync(FULL, lane == 9)
    out[6, lane] = cuda.popc(cuda.match_any_sync(FULL, lane // 8))
    out[7, lane] = cuda.match_all_sync(FULL, 7)[1]
    out[8, lane] = cuda.syncthreads_count(np.int32(lane < 5))


(out,) = run(warps, 1, 32, np.zeros((9, 32)))
down = np.where(lanes < 30, lanes + 2, lanes) + 0.5
rows = [3, np.maximum(lanes - 1, 0), down, lanes ^ 5, 15, 2, 8, 1, 5]
for row, expected in zip(out, rows, strict=True):
    assert (row == expected).all()


@cuda.jit
def atomics(values, reals, counts):
    for i in range(cuda.grid(1), values.size, cuda.gridsize(1)):
        cuda.atomic.add(reals, 0, values[i])
        cuda.atomic.max(reals, 1, values[i])
        cuda.atomic.sub(reals, 2, values[i])
        cuda.atomic.add(counts, i % 2, 1)


values = np.arange(300, dtype=np.float32)
_, reals, counts = run(atomics, 3, 64, values, np.zeros(3, np.float32), np.zeros(2, np.int32))
assert list(reals) == [44850, 299, -44850] and list(counts) == [150, 150]


def arithmetic(x, out):
    i = cuda.grid(1)
    out[0, i] = math.sin(x[i]) + math.sqrt(abs(x[i]))
    out[1, i] = x[i] % 3 + x[i] // 2
    out[2, i] = abs(complex(x[i], 1) ** 2)
    out[3, i] = x[i] * np.float32(1e-40) != 0


x = np.linspace(-7.25, 8.25, 32, dtype=np.float32)
for is_fast in (False, True):
    _, out = run(cuda.jit(arithmetic, fastmath=is_fast), 1, 32, x, np.zeros((4, 32)))
    expected = [np.sin(x) + np.sqrt(abs(x)), x % 3 + x // 2, x * x + 1]
    np.testing.assert_allclose(out[:3], expected, rtol=1e-5, atol=1e-5)
    # numba-cuda-mlir does not ask libnvvm to flush denormals.
    assert IS_MLIR or (out[3] == (not is_fast)).all()


@cuda.jit
def whole_grid(values, out):
    i = cuda.grid(1)
    values[i] = i
    cuda.cg.this_grid().sync()
    out[i] = values[63 - i]


_, out = run(whole_grid, 2, 32, np.zeros(64), np.zeros(64))
assert (out == np.arange(64)[::-1]).all()


@cuda.jit(debug=True, opt=False)
def checked(values):
    if values[0] < 0:
        raise ValueError("negative")
    print("the value is", values[0])


run(checked, 1, 1, np.array([42]))
try:
    run(checked, 1, 1, np.array([-1]))
except ValueError:
    pass
else:
    raise AssertionError("no exception")

if not IS_MLIR:
    from numba import vectorize
    from numba.cuda import config

    @cuda.jit
    def locked(lock, count):
        while cuda.atomic.cas(lock, 0, 0, 1) != 0:
            pass
        cuda.threadfence()
        count[0] += 1
        cuda.threadfence()
        cuda.atomic.exch(lock, 0, 0)

    assert run(locked, 3, 2, np.zeros(1, np.int32), np.zeros(1))[1][0] == 6

    @vectorize(["float32(float32, float32)"], target="cuda")
    def product(a, b):
        return a * b

    assert (product(x, x) == x * x).all()
    assert cuda.reduce(lambda a, b: a + b)(cuda.to_device(values)) == 44850

    # NVRTC compiles this function, and those of Numba's own that reshape and allocate.
    SOURCE = cuda.CUSource(
        'extern "C" __device__ void greet(int n) { printf("from C: %d\\n", n); }'
    )
    greet = cuda.declare_device("greet", "void(int32)", link=SOURCE, abi="c")
    config.CUDA_ENABLE_NRT = True

    @cuda.jit
    def linked(values):
        greet(np.int32(values.reshape(30, 10)[2, 3] + np.ones(4).sum()))

    run(linked, 1, 1, values)
