"""Smooths a signal with a RawKernel that reads one element too many. Run it with --check.

CuPy's pool rounds each array up to 512 bytes, so on a GPU the mistake gives no error.
"""

import cupy as cp

smooth = cp.RawKernel(
    r"""
extern "C" __global__ void smooth(const float *signal, float *out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) // it should be n - 1
    out[i] = (signal[i] + signal[i + 1]) / 2;
}
""",
    "smooth",
)

signal = cp.arange(1000, dtype=cp.float32)
out = cp.zeros_like(signal)
smooth((4,), (256,), (signal, out, cp.int32(signal.size)))
print(out[:3])
