"""PyCUDA's modules, arrays and generated kernels. An argument turns on a fault."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pycuda.autoinit  # noqa: F401
from pycuda import driver, gpuarray
from pycuda.compiler import DynamicSourceModule, SourceModule
from pycuda.elementwise import ElementwiseKernel

REVERSE = """
__global__ void reverse(float *values, int waits) {
  __shared__ float tile[64];
  tile[threadIdx.x] = values[threadIdx.x];
  if (waits) __syncthreads();
  values[threadIdx.x] = tile[63 - threadIdx.x];
}
"""

values = np.arange(64, dtype=np.float32)
with tempfile.TemporaryDirectory() as gpus_cache:
    reverse = SourceModule(REVERSE, cache_dir=gpus_cache).get_function("reverse")
    assert not list(Path(gpus_cache).iterdir())
reverse(driver.InOut(values), np.int32("race" not in sys.argv), block=(64, 1, 1))

x = gpuarray.to_gpu(np.arange(64, dtype=np.float32))
out = gpuarray.empty_like(x)
shifted = ElementwiseKernel("float *out, float *x, int shift", "out[i] = x[i + shift]")
shifted(out, x, "overrun" in sys.argv)
assert gpuarray.sum(out * x).get() == sum(i * i for i in range(64))

linked = DynamicSourceModule(REVERSE).get_function("reverse").prepare("Pi")
linked.prepared_call((1, 1), (64, 1, 1), x.gpudata, 1)
assert list(x.get()) == list(range(63, -1, -1))
assert "race" in sys.argv or list(values) == list(x.get())
