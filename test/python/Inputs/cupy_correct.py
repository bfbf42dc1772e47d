"""Correct uses of CuPy, held to NumPy."""

import importlib
import io
import re

import cupy as cp
import cupyx.scipy.sparse
import numpy as np
import pytest
from cupyx import jit

rng = np.random.default_rng(1)


def expect(got, wanted, tolerance=1e-9):
    np.testing.assert_allclose(got.get(), wanted, rtol=tolerance, atol=tolerance)


def test_own_kernels():
    x = rng.random((5, 40))
    expect((cp.asarray(x) * 2).sum(axis=1), 2 * x.sum(axis=1))
    expect(cp.asarray(x).cumsum(), x.cumsum())


def test_cub_gives_way():
    cp._core.set_routine_accelerators(["cub"])
    expect(cp.asarray(np.ones((5, 40))).sum(axis=1), [40] * 5)
    cp._core.set_routine_accelerators([])
    with pytest.raises(NotImplementedError, match=r"cupy\.cuda\.cub, which is machine code"):
        cp.cuda.cub.device_scan(cp.zeros(4), cp.cuda.cub.CUPY_CUB_CUMSUM)


def test_marked_sources_mean_the_same():
    """A literal also stands in a macro, where no mark can go, and a mark has to end."""
    squares = cp.ReductionKernel("T x", "T y", "x * x", "(a + b)", "y = a", "0", "squares")
    expect(squares(cp.asarray([1.0, 2.0, 3.0])), 14)
    twice = "__device__ double twice(double x) { return 2 * x; }"
    shifted = cp.ElementwiseKernel("T x", "T y", "y = twice(x) + 1", "shifted", preamble=twice)
    expect(shifted(cp.asarray([1.0, 2.0])), [3, 5])


def test_log_names_the_script():
    log = io.StringIO()
    kernel = cp.RawKernel('extern "C" __global__ void idle() { int unused; }', "idle")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CUPY_CACHE_IN_MEMORY", "1")  # a kernel from the disk has no log
        kernel.compile(log_stream=log)
    assert re.search(r"cupy_correct.py\(\d+\): warning.*unused", log.getvalue())


@pytest.mark.filterwarnings("ignore:jitify")
@pytest.mark.parametrize("how", [{"jitify": True}, {"options": ("-dc",)}])
def test_ways_to_compile(how):
    header = "#include <stdint.h>" if "jitify" in how else "typedef int int32_t;"
    x = cp.empty(1, "int32")
    source = header + '\nextern "C" __global__ void five(int32_t *x) { *x = 5; }'
    cp.RawKernel(source, "five", **how)((1,), (1,), (x,))
    expect(x, [5])


def test_report_of_configuration():
    cp.show_config()
    assert not importlib.import_module("cupy.cuda.nccl").available


def test_jit():
    @jit.rawkernel()
    def running_sum(x):
        for i in range(1, 4):
            if jit.threadIdx.x == 0:
                x[i] += x[i - 1]

    x = cp.asarray([1.0, 2.0, 3.0, 4.0])
    running_sum[1, 2](x)
    expect(x, [1, 3, 6, 10])


@pytest.mark.parametrize("dtype", ["int32", "float16", "float32", "complex128"])
def test_products(dtype):
    a, b = rng.integers(0, 4, (2, 3, 4)).astype(dtype), rng.integers(0, 4, (2, 4, 5)).astype(dtype)
    expect(cp.asarray(a[0]) @ cp.asarray(b[0]), a[0] @ b[0])
    if dtype == "complex128":
        expect(cp.asarray(a) @ cp.asarray(b), a @ b)


def test_linear_algebra():
    a, b = rng.random((4, 4)), rng.random(4)
    expect(cp.linalg.solve(cp.asarray(a), cp.asarray(b)), np.linalg.solve(a, b))
    expect(cp.sort(cp.linalg.eigvals(cp.asarray(a))), np.sort(np.linalg.eigvals(a)))


def test_transform():
    x = rng.random(12) + 1j
    expect(cp.fft.fft(cp.asarray(x)), np.fft.fft(x))


def test_sparse():
    a = np.triu(rng.random((4, 4)))
    sparse = cupyx.scipy.sparse.csr_matrix(cp.asarray(a))
    expect((sparse @ sparse + sparse) @ cp.asarray(np.ones(4)), (a @ a + a).sum(axis=1))


def test_sorts():
    x = cp.asarray([[3.0, np.nan, -1.0, 3.0], [2.0, 1.0, 2.0, 0.0]])
    expect(cp.sort(x), [[-1, 3, 3, np.nan], [0, 1, 2, 2]])
    expect(cp.argsort(x), [[2, 0, 3, 1], [3, 1, 0, 2]])
    expect(cp.lexsort(x), [3, 1, 2, 0])
    with cp.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        with pytest.raises(NotImplementedError, match="cannot capture a sort"):
            x.sort()
        stream.end_capture()


def test_legacy_random():
    x = cp.random.RandomState(1).standard_normal(10000).get()
    assert abs(x.mean()) < 0.05
    assert abs(x.std() - 1) < 0.05


def test_generator():
    """Its states are made on the host. Element i must be the first of cuRAND's sequence i."""
    first = cp.RawKernel(
        """#include <curand_kernel.h>
        extern "C" __global__ void first(unsigned seed, unsigned *out) {
          curandState state;
          curand_init(seed, threadIdx.x, 0, &state);
          out[threadIdx.x] = curand(&state);
        }""",
        "first",
    )
    bits, wanted = cp.random.XORWOW(7), cp.empty(70, "int32")
    first((1,), (70,), (bits._seed, wanted))
    assert list(bits.random_raw(70).get()) == list(wanted.get())
    for kind in cp.random.XORWOW, cp.random.Philox4x3210:
        assert abs(cp.random.Generator(kind(1)).random(10000).get().mean() - 0.5) < 0.02


def test_pool():
    pool = cp.cuda.MemoryPool()
    with cp.cuda.using_allocator(pool.malloc):
        x = cp.empty(100, "float32")
        assert (pool.used_bytes(), pool.total_bytes()) == (512, 512)
        del x
        assert (pool.used_bytes(), pool.total_bytes()) == (0, 512)
        pool.set_limit(1024)
        with pytest.raises(cp.cuda.memory.OutOfMemoryError):
            cp.empty(1025, "int8")


def test_graph_keeps_its_temporaries():
    x, out = cp.asarray([1.0, 2.0]), cp.empty(2)
    with cp.cuda.Stream() as stream:
        stream.begin_capture()
        cp.multiply(x * 2, 2, out)
        graph = stream.end_capture()
    for _ in range(5000):
        cp.empty(1)
    graph.launch()
    expect(out, [4, 8])
